"""Writers of reports and lists."""

from contrail.reports.exporting import FORMATS, export, format_of
from contrail.reports.options import Depth, Options, Paper, Section

__all__ = ["FORMATS", "Depth", "Options", "Paper", "Section", "export", "format_of"]
