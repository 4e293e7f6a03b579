"""The one table of the window: paged, sorted, filtered, copied and exported."""

from contrail.ui.tables.view import TableView

__all__ = ["TableView"]
