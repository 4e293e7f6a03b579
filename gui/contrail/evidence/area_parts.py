"""Several clients can keep files in one area. Each declares its own part, and discovery is given the whole."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from msgspec import Struct, structs

from contrail.evidence.areas import AreaSpec, FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.rules import FileRule


class AreaPart(Struct, frozen=True, kw_only=True):
    """What a client adds to an area that is declared elsewhere. The fields are as `AreaSpec` has them."""

    area: str
    rule: FileRule
    confirm: Callable[[NodePath], bool] | None = None
    """Whether a folder of the area's name has something of this client's, and so is the area."""
    by_content: Callable[[NodePath, Names], FolderMatch | None] | None = None
    lone_file: Callable[[LoneFile], FileMatch | None] | None = None


def has_any(*names: str) -> Callable[[NodePath], bool]:
    """For `AreaPart.confirm`. The names are in lower case."""
    return lambda place: not place.peek().keys().isdisjoint(names)


def with_parts(area: AreaSpec, parts: Sequence[AreaPart]) -> AreaSpec:
    """The area's own tests come first, and then those of its parts, in their order."""
    if not (parts := [part for part in parts if part.area == area.name]):
        return area
    added = reduce(FileRule.joined, (part.rule for part in parts))
    return structs.replace(
        area,
        rule=area.rule.joined(added),
        confirm=partial(_confirm, area, parts),
        by_content=partial(_by_content, area, parts, added),
        lone_file=partial(_lone_file, area, parts),
    )


def _confirm(area: AreaSpec, parts: Sequence[AreaPart], place: NodePath, top: NodePath) -> bool:
    return not area.confirm or area.confirm(place, top) or any(part.confirm and part.confirm(place) for part in parts)


def _by_content(
    area: AreaSpec, parts: Sequence[AreaPart], added: FileRule, place: NodePath, names: Names
) -> FolderMatch | None:
    """A folder that is found to be the whole area has every client's part."""
    for test in (area.by_content, *(part.by_content for part in parts)):
        if test and (match := test(place, names)):
            return match if match.name else structs.replace(match, rule=match.rule.joined(added))
    return None


def _lone_file(area: AreaSpec, parts: Sequence[AreaPart], file: LoneFile) -> FileMatch | None:
    tests = (area.lone_file, *(part.lone_file for part in parts))
    return max(filter(None, (test(file) for test in tests if test)), key=lambda match: match.sure, default=None)
