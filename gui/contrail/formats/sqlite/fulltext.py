"""The tables that SQLite's full-text search keeps for itself (sqlite.org/fts5.html and fts3.html)."""

_TERMS = {
    "data": ("id", "block"),
    "idx": ("segid", "term", "pgno"),
    "segments": ("blockid", "block"),
    "segdir": ("level", "idx", "start_block", "leaves_end_block", "end_block", "root"),
}
_NUMBERS = {"docsize": ("id", "sz")}


def holds_terms(table: str, columns: tuple[str, ...]) -> bool:
    return _TERMS.get(table.rpartition("_")[2]) == columns


def is_internal(table: str, columns: tuple[str, ...]) -> bool:
    """Whether it holds only words and counts that are derived from the indexed texts."""
    return holds_terms(table, columns) or _NUMBERS.get(table.rpartition("_")[2]) == columns
