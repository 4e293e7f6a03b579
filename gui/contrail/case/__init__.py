"""Runs indexing, owns the index and the case file, and is the only way out: it masks."""

from contrail.case.case import Case
from contrail.case.contents import Contents
from contrail.case.databases import DatabaseView, database, dump_rows
from contrail.case.inspection import body, body_pages, citation, detail, hex_page, range_digest, raw
from contrail.case.listings import Listing, pane_counts, table, topic_counts
from contrail.case.marks import STANDARD_TAGS, Marks
from contrail.case.places import case_name, is_case
from contrail.case.query import SEARCH_HELP
from contrail.case.query import parse as check_query
from contrail.case.searching import Found, count_keywords, find, find_in_session, search
from contrail.case.summary import histogram, overview
from contrail.case.verify import verify_case

__all__ = [
    "SEARCH_HELP",
    "STANDARD_TAGS",
    "Case",
    "Contents",
    "DatabaseView",
    "Found",
    "Listing",
    "Marks",
    "body",
    "body_pages",
    "case_name",
    "check_query",
    "citation",
    "count_keywords",
    "database",
    "detail",
    "dump_rows",
    "find",
    "find_in_session",
    "hex_page",
    "histogram",
    "is_case",
    "overview",
    "pane_counts",
    "range_digest",
    "raw",
    "search",
    "table",
    "topic_counts",
    "verify_case",
]
