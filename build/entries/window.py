"""What `Contrail` runs."""

import sys

from contrail.ui import main

sys.exit(main())
