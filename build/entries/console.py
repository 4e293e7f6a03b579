"""What `contrail-cli` runs."""

from contrail.cli import main

main()
