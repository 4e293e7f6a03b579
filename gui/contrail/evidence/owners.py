"""Decides which home each found area belongs to, and what its path says of user and system."""

import re

from msgspec import Struct, field

from contrail.evidence.collectors.collection import Parts
from contrail.evidence.files import Area
from contrail.evidence.gather import Gathered
from contrail.evidence.rules import APP
from contrail.evidence.search import HOME_FOLDERS, Found

_BASE = (
    r"(?:appdata/(?:roaming|local)|library/(?:application support|caches|webkit)|\.config|\.cache"
    r"|\.local/(?:share|state)|\.var/app/[^/]+/(?:config|data|cache))"
)
_TAILS = {
    area: re.compile(f"/(?:{tail})$")
    for area, tail in {
        Area.COPILOT: rf"(?:{_BASE}/)?\.copilot",
        Area.WEBVIEW: rf"{_BASE}/com\.github\.githubapp/ebwebview",
        Area.APP_DATA: rf"{_BASE}/com\.github\.githubapp",
        Area.CLI_CACHE: rf"{_BASE}/copilot",
        Area.FOUNDRY: r"\.github-copilot-cli",
        Area.VSCODE: rf"{_BASE}/[^/]+/user|\.[^/]+-server[^/]*/data/user",
        Area.TEMP: r"appdata/local/temp(?:/\d+)?",
    }.items()
}
"""The usual places of each area below a home."""
_SHADOW = re.compile(r"^vss\d+|harddiskvolumeshadowcopy\d+", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Z]:?")
_NO_USER = re.compile(r"|[A-Z]|[A-Za-z]:|fs|\[root\]|VSS\d+")
_SPILLED_BY = re.compile(r"-copilot-tool-output-(\d+)-", re.IGNORECASE)
_LOGGED_BY = re.compile(r"logs/process-\d+-(\d+)(?:\.\d+)?\.log")
_STORES = ("session-state/", "history-session-state/", "data.db", "session-store.db")


class Owner(Struct):
    """A home in the making."""

    parts: Parts
    user: str | None
    note: str = ""
    areas: list[Gathered] = field(default_factory=list)

    @property
    def path(self) -> str:
        place = self.areas[0].found.place
        kept = place.node.path.split("/")
        return "/".join(kept[: max(len(kept) - (len(place.parts) - len(self.parts)), 0)])

    @property
    def system(self) -> str | None:
        inside = {part.lower() for area in self.areas for part in area.found.root[len(self.parts) :][:1]}
        parent = self.parts[-2].lower() if len(self.parts) > 1 else ""
        if "appdata" in inside or (parent == "users" and len(self.parts) > 2 and _DRIVE.fullmatch(self.parts[-3])):
            return "Windows"
        if "library" in inside:
            return "macOS"
        return "Linux" if parent == "home" or (parent != "users" and inside & {".config", ".local", ".cache"}) else None

    def has_sessions(self) -> bool:
        return any(
            name.startswith(_STORES)
            for area in self.areas
            if area.found.area is Area.COPILOT
            for name, *_ in area.files
        )

    def logged(self) -> set[str]:
        """The process ids that have a log here."""
        return {match[1] for area in self.areas for name, *_ in area.files if (match := _LOGGED_BY.fullmatch(name))}


class Owners:
    """Sorts areas into homes. `top` is the source's own parts: no folder above it is taken for a user's."""

    def __init__(self, top: Parts, *, top_is_named: bool) -> None:
        self._top, self._top_is_named = top, top_is_named
        self._usual: set[Parts] = set()
        self.homes: dict[Parts, Owner] = {}
        self.strays: list[Gathered] = []
        """Clones with checkpoints that lie in nobody's home."""

    def sort(self, areas: list[Gathered]) -> None:
        unusual = []
        for area in sorted(areas, key=lambda one: len(_usual_home(one.found) or ())):
            if (home := _usual_home(area.found)) is None:
                unusual.append(area)
            else:
                self._home(home).areas.append(area)
                self._usual.add(home)
        for area in sorted(unusual, key=lambda one: (one.found.area is Area.TEMP, one.found.clone)):
            self._place_unusual(area)

    def label(self, owner: Owner) -> str:
        shadow = next(filter(None, map(_SHADOW.search, owner.parts[len(self._top) - 1 :])), None)
        return ", ".join(filter(None, (shadow and f"shadow copy {shadow[0]}", owner.note)))

    def _home(self, parts: Parts, *, usual: bool = True) -> Owner:
        if parts not in self.homes:
            outer = (parts[:end] for end in range(len(parts)) if parts[:end] in self._usual)
            account = self._account(parts) or next(outer, None)
            if account and account != parts:
                owner = Owner(parts, self._home(account).user, "in " + "/".join(parts[len(account) :]))
            else:
                named = parts and (usual or account) and (self._top_is_named or len(parts) > len(self._top))
                owner = Owner(parts, parts[-1] if named and not _NO_USER.fullmatch(parts[-1]) else None)
            self.homes[parts] = owner
        return self.homes[parts]

    def _account(self, parts: Parts) -> Parts | None:
        """The innermost `home/<user>` or `Users/<user>` that holds a path."""
        for end in range(len(parts), max(len(self._top), 2) - 1, -1):
            if parts[end - 2].lower() in HOME_FOLDERS and parts[end - 1].lower() not in HOME_FOLDERS:
                return parts[:end]
        return None

    def _enclosing(self, parts: Parts) -> Parts | None:
        account = self._account(parts)
        ends = range(len(parts), len(account or ()), -1)
        return next((parts[:end] for end in ends if parts[:end] in self.homes), account)

    def _place_unusual(self, area: Gathered) -> None:
        found = area.found
        enclosing = self._enclosing(found.root)
        if found.clone:
            (self._home(enclosing).areas if enclosing else self.strays).append(area)
        elif enclosing is None and found.area is Area.TEMP:
            self._share(area)
        elif enclosing is None:
            beside_web_view = found.area is Area.WEBVIEW and found.root[-2].lower() == APP
            self._home(found.root[:-1] if beside_web_view else found.root, usual=False).areas.append(area)
        elif found.area is Area.COPILOT and self._home(enclosing).has_sessions():
            # It may be a copy, made at another time, of the folder that the home already has.
            owner = self._home(found.root, usual=False)
            owner.user = owner.user or self.homes[enclosing].user
            owner.note = owner.note or "in " + "/".join(found.root[len(enclosing) :] or found.root[-1:])
            owner.areas.append(area)
        else:
            self._home(enclosing).areas.append(area)

    def _share(self, temp: Gathered) -> None:
        """Give each file of a shared temporary folder to the only home near it, or to the one that logged its pid."""
        near = self._nearest(temp.found.root)
        logged = [(owner, owner.logged()) for owner in near]
        shares: dict[Parts, Gathered] = {}

        def share(name: str) -> Gathered:
            pid = match[1] if (match := _SPILLED_BY.search(name)) else None
            owners = near if len(near) == 1 else [owner for owner, pids in logged if pid in pids]
            parts = owners[0].parts if len(owners) == 1 else temp.found.root
            return shares.setdefault(parts, Gathered(temp.found, folders=temp.folders))

        for file in temp.files:
            share(file[0]).files.append(file)
        for absent in temp.absent:
            share(absent[0]).absent.append(absent)
        for parts, area in shares.items():
            self.homes.setdefault(parts, Owner(parts, None, "shared temporary folder")).areas.append(area)

    def _nearest(self, temp: Parts) -> list[Owner]:
        """The homes of the same machine: those below the folder that holds `tmp`, `var/tmp` or `Windows/Temp`."""
        lowered = [part.lower() for part in temp]
        end = len(temp) - 1
        if lowered[-5:-3] == ["var", "folders"]:
            end -= 4
        while end > len(self._top) and lowered[end - 1] in ("var", "private", "windows"):
            end -= 1
        return [owner for parts, owner in self.homes.items() if parts[:end] == temp[:end] and owner.user]


def _usual_home(found: Found) -> Parts | None:
    root = found.root
    tail = None if found.clone else _TAILS[found.area].search("/" + "/".join(root).lower())
    return root[: len(root) - tail[0].count("/")] if tail else None
