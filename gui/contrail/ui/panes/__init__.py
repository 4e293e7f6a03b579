"""The panes that list and summarise. The transcript and the search have packages of their own."""

from contrail.ui.panes.actions import ActionsPane
from contrail.ui.panes.deleted import DeletedPane
from contrail.ui.panes.details import DetailsPane
from contrail.ui.panes.files import FilesPane
from contrail.ui.panes.overview import OverviewPane
from contrail.ui.panes.secrets import SecretsPane
from contrail.ui.panes.tagged import TaggedPane
from contrail.ui.panes.timeline import TimelinePane
from contrail.ui.panes.web import WebPane

__all__ = [
    "ActionsPane",
    "DeletedPane",
    "DetailsPane",
    "FilesPane",
    "OverviewPane",
    "SecretsPane",
    "TaggedPane",
    "TimelinePane",
    "WebPane",
]
