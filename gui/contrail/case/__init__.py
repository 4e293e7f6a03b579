"""Runs indexing, owns the index and the case file, and is the only way out: it masks."""
