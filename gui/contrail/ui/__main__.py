"""`python -m contrail.ui`."""

import sys

from contrail.ui import main

if __name__ == "__main__":
    sys.exit(main())
