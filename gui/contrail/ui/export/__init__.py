"""File > Export report: the dialog, and the export that it starts."""

from contrail.ui.export.flow import export_report

__all__ = ["export_report"]
