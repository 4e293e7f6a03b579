"""The Search pane: hits for a query, or for each term of a keyword list."""

from contrail.ui.search.pane import SearchPane

__all__ = ["SearchPane"]
