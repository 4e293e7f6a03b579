"""`github-copilot`, the folder that Copilot's editor plugins share.

A client that keeps files there lists `AREA`, and names those files in an `AreaPart`.
"""

import re

from contrail.clients.shared.areas import Area
from contrail.evidence.areas import APP_FOLDERS, AreaSpec, NodePath
from contrail.evidence.rules import FileRule

_NAME = "github-copilot"
_APP_FOLDER = re.compile(rf"/{APP_FOLDERS}$")


def _is_in_its_place(place: NodePath, top: NodePath) -> bool:
    """Projects and documentation have folders of this name too, so elsewhere a client must confirm it."""
    return bool(_APP_FOLDER.search("/" + "/".join(place.parts[-5:-1]).lower()))


AREA = AreaSpec(
    name=Area.PLUGINS,
    rule=FileRule(),
    looked_for=_NAME,
    places=(
        "~/AppData/Local/github-copilot",
        "~/AppData/Roaming/github-copilot",
        "~/.config/github-copilot",
        "~/.var/app/*/config/github-copilot",
    ),
    usual_place=f"{APP_FOLDERS}/{_NAME}",
    folder_name=_NAME,
    confirm=_is_in_its_place,
    exclusive=True,
)
