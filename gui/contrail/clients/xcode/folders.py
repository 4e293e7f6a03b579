"""The app's part of `github-copilot`: `xcode/<account>/conversations`."""

from contrail.clients.shared.areas import Area
from contrail.clients.shared.lone_files import has_table
from contrail.evidence.area_parts import AreaPart, has_any
from contrail.evidence.areas import FileMatch, LoneFile
from contrail.evidence.rules import FileRule

_ACCOUNT = FileRule(folders={"conversations": FileRule(["*.db*"])})


def _lone_file(file: LoneFile) -> FileMatch | None:
    is_own = has_table(file, rb"Turn\b[^;]{0,400}?conversationID")
    return FileMatch(f"xcode/unknown/conversations/{file.name}") if is_own else None


PART = AreaPart(
    area=Area.PLUGINS,
    rule=FileRule(folders={"xcode": FileRule(folders={"*": _ACCOUNT})}),
    confirm=has_any("xcode"),
    lone_file=_lone_file,
)
