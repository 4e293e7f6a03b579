"""Writers of reports and lists."""
