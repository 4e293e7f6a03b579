"""Answers every question of the window, the commands and the reports. All that it hands out is masked."""

from contrail.query.accounts import homes_of
from contrail.query.collecting import collector_targets
from contrail.query.comparing.decisions import DecisionView, decisions, home_title
from contrail.query.comparing.differences import Comparison, Difference, comparable, compare, successive_copies
from contrail.query.comparing.listing import comparison_table
from contrail.query.comparing.versions import Version
from contrail.query.contents import Contents
from contrail.query.databases import DatabaseView, database, dump_rows
from contrail.query.disk_pages import DiskPlace, disk_page, disk_place
from contrail.query.exhibit_bytes import ExhibitBytes, ExhibitReader, Treatment, exhibit_name
from contrail.query.exhibits import ExhibitKind, ExhibitPart, Extractable, extractable, extractables, holders
from contrail.query.findings.counts import secrets_found
from contrail.query.findings.finding import Excerpt, Finding
from contrail.query.findings.ranking import FINDING_HEADINGS, grouped, named_first, ranked_findings
from contrail.query.inspection import (
    NOT_INCLUDED,
    body,
    body_pages,
    citation,
    detail,
    excerpt,
    has_bytes,
    hex_page,
    range_digest,
    raw,
)
from contrail.query.listings import Listing, listing_table, pane_counts, topic_counts
from contrail.query.outgoing import NAMERS, Destination, OutgoingCall, destinations, files_given
from contrail.query.packages import PackageLinks, package_chapters, packages_in
from contrail.query.search.keywords import KeywordHits, KeywordList, keyword_hits, read_keywords
from contrail.query.search.language import SEARCH_HELP
from contrail.query.search.language import parse as check_query
from contrail.query.search.matching import SearchMatch, find, find_in_session, search_hits
from contrail.query.steering import instructions
from contrail.query.summary import histogram, overview, totals
from contrail.query.testing import testing_of
from contrail.query.typed_files import read_typed_file
from contrail.query.withheld.contents import searched_words, table_for_export, taken_by, withheld_in
from contrail.query.withheld.copies import WithheldCopy, copies
from contrail.query.withheld.rules import WithheldKind, Withholding

__all__ = [
    "FINDING_HEADINGS",
    "NAMERS",
    "NOT_INCLUDED",
    "SEARCH_HELP",
    "Comparison",
    "Contents",
    "DatabaseView",
    "DecisionView",
    "Destination",
    "Difference",
    "DiskPlace",
    "Excerpt",
    "ExhibitBytes",
    "ExhibitKind",
    "ExhibitPart",
    "ExhibitReader",
    "Extractable",
    "Finding",
    "KeywordHits",
    "KeywordList",
    "Listing",
    "OutgoingCall",
    "PackageLinks",
    "SearchMatch",
    "Treatment",
    "Version",
    "WithheldCopy",
    "WithheldKind",
    "Withholding",
    "body",
    "body_pages",
    "check_query",
    "citation",
    "collector_targets",
    "comparable",
    "compare",
    "comparison_table",
    "copies",
    "database",
    "decisions",
    "destinations",
    "detail",
    "disk_page",
    "disk_place",
    "dump_rows",
    "excerpt",
    "exhibit_name",
    "extractable",
    "extractables",
    "files_given",
    "find",
    "find_in_session",
    "grouped",
    "has_bytes",
    "hex_page",
    "histogram",
    "holders",
    "home_title",
    "homes_of",
    "instructions",
    "keyword_hits",
    "listing_table",
    "named_first",
    "overview",
    "package_chapters",
    "packages_in",
    "pane_counts",
    "range_digest",
    "ranked_findings",
    "raw",
    "read_keywords",
    "read_typed_file",
    "search_hits",
    "searched_words",
    "secrets_found",
    "successive_copies",
    "table_for_export",
    "taken_by",
    "testing_of",
    "topic_counts",
    "totals",
    "withheld_in",
]
