"""The files that tell KAPE, Velociraptor and UAC to collect what Contrail reads, made from the areas' declarations."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from textwrap import indent, wrap
from typing import NamedTuple

from contrail import __version__
from contrail.evidence.areas import ANYWHERE, HOME, AreaSpec
from contrail.evidence.rules import FileGlob

KAPE_DEPTH = 6
"""KAPE has no wildcard for any number of folders, so each number up to this one gets its own entry."""
_ABOUT = "The sessions, settings and logs of GitHub Copilot that Contrail reads"
_NOTES = (
    f"Written by Contrail {__version__}. It collects sign-in tokens and the user's source code. It does not find a "
    "moved COPILOT_HOME, a clone outside .copilot, or what is in a Recycle Bin or Trash."
)
_ONLY_WINDOWS = (f"{HOME}/AppData/",)
_NOT_WINDOWS = tuple(f"{HOME}/{name}/" for name in ("Library", ".config", ".cache", ".local", ".var"))
_NOT_SEARCHED = ("/proc", "/sys", "/dev", "/System/Volumes")


class CollectorTarget(NamedTuple):
    tool: str
    kind: str
    """What that tool calls such a file."""
    file_name: str
    write: Callable[[], str]

    @property
    def text(self) -> str:
        return self.write()


def collector_targets(areas: Sequence[AreaSpec]) -> list[CollectorTarget]:
    return [
        CollectorTarget("KAPE", "target", "Contrail.tkape", partial(_kape, areas)),
        CollectorTarget("Velociraptor", "artifact", "Custom.Contrail.Copilot.yaml", partial(_velociraptor, areas)),
        CollectorTarget("UAC", "artifact", "contrail.yaml", partial(_uac, areas)),
    ]


def _places(area: AreaSpec, *, windows: bool) -> list[str]:
    return [place for place in area.places if not place.startswith(_NOT_WINDOWS if windows else _ONLY_WINDOWS)]


def _globs(areas: Sequence[AreaSpec], *, windows: bool) -> Iterator[tuple[AreaSpec, FileGlob]]:
    """Each begins with its place."""
    for area in areas:
        for place in _places(area, windows=windows):
            for glob in area.rule.globs():
                folders = (*place.split("/"), *glob.folders)
                yield area, FileGlob(folders, glob.name, glob.deep)


def _holders(areas: Sequence[AreaSpec]) -> str:
    return " and ".join(area.found_in for area in areas if area.found_in)


def _comment(advice: str, command: str) -> str:
    return "".join(f"# {line}\n" for line in (*wrap(f"{_NOTES} {advice}", 110), command))


def _kape(areas: Sequence[AreaSpec]) -> str:
    entries = []
    for area, ((start, *folders), name, deep) in _globs(areas, windows=True):
        if start == HOME:
            paths = [("Users", "%user%", *folders)]
        elif folders:
            paths = [(*"*" * depth, *folders) for depth in range(KAPE_DEPTH + 1)]
        else:
            paths, deep = [()], True
        entries += [(area.name, "\\".join(("C:", *path, "")), name, deep) for path in paths]
    targets = "".join(
        f"    -\n        Name: Copilot {area} {number}\n        Category: Apps\n        Path: {path}\n"
        f"        FileMask: '{name}'\n        Recursive: {str(deep).lower()}\n"
        for number, (area, path, name, deep) in enumerate(entries, 1)
    )
    holders = _holders(areas)
    advice = (
        f"{holders[:1].upper()}{holders[1:]} are found down to {KAPE_DEPTH} folders deep. Put this file in KAPE's "
        "Targets\\!Local folder, and run it on each drive:"
    )
    command = "kape --tsource C: --tdest OUT --target Contrail --tdd false"
    return (
        f"Description: {_ABOUT}\nAuthor: Contrail\nVersion: 1.0\n"
        "Id: 5b0c7e52-9d34-4f6a-8a1e-3c2f6d8b7a41\nRecreateDirectories: true\n"
        f"Targets:\n{targets}\n# Documentation\n{_comment(advice, command)}"
    )


def _velociraptor(areas: Sequence[AreaSpec]) -> str:
    def table(name: str, homes: str, everywhere: str, *, windows: bool) -> str:
        rows = ["Glob"]
        for _, ((start, *folders), mask, deep) in _globs(areas, windows=windows):
            folder = "/".join((homes if start == HOME else everywhere, *folders))
            ends = ["**"] if deep and mask == "*" else [mask, f"**/{mask}"] if deep else [mask]
            rows += [f'"{folder}/{end}"' for end in ends]
        return f"  - name: {name}\n    type: csv\n    default: |\n" + indent("\n".join(rows), " " * 6) + "\n"

    def source(name: str, test: str, arguments: str) -> str:
        return f"""  - name: {name}
    precondition: SELECT OS FROM info() WHERE {test}
    query: |
      SELECT OSPath, Size, Mtime AS MTime, Btime AS BTime,
             upload(file=OSPath, accessor="auto", mtime=Mtime) AS Upload
      FROM glob(globs={name}Globs.Glob, accessor="auto", nosymlink=TRUE,
                {arguments})
      WHERE NOT IsDir AND NOT IsLink
"""

    skip = f"recursion_callback=\"x=>NOT x.OSPath =~ '^({'|'.join(_NOT_SEARCHED)})$'\""
    advice = f"It searches the whole drive for {_holders(areas)}, so raise the collection's time limit."
    return (
        f"name: Custom.Contrail.Copilot\ndescription: |\n  {_ABOUT}.\n\n"
        + "".join(f"  {line}\n" for line in wrap(f"{_NOTES} {advice}", 110))
        + '\ntype: CLIENT\n\nparameters:\n  - name: Drive\n    description: On Windows.\n    default: "C:"\n'
        + table("WindowsGlobs", "Users/*", ANYWHERE, windows=True)
        + table("UnixGlobs", "/{home/*,Users/*,root}", f"/{ANYWHERE}", windows=False)
        + "\nsources:\n"
        + source("Windows", "OS = 'windows'", "root=Drive")
        + source("Unix", "OS != 'windows'", skip)
    )


def _uac(areas: Sequence[AreaSpec]) -> str:
    """UAC gives the paths to a shell and the patterns to `find -path`, in which a star also matches a slash."""

    def entry(about: str, paths: Sequence[str], patterns: Sequence[str], more: str = "") -> str:
        return (
            f"  -\n    description: Collect GitHub Copilot files ({about}).\n    supported_os: [all]\n"
            f"    collector: file\n    path: {' '.join(paths)}\n    path_pattern: {_array(patterns)}\n"
            f"    file_type: [f]\n    ignore_date_range: true\n{more}"
        )

    def in_home(place: str) -> str:
        return "/".join(("/%user_home%", *(f'"{part}"' if " " in part else part for part in place.split("/")[1:])))

    entries, anywhere = [], []
    for area in areas:
        places = _places(area, windows=False)
        ends = [
            "/".join((*folders, f"*{name.lstrip('*')}" if deep else name)) for folders, name, deep in area.rule.globs()
        ]
        if paths := [in_home(place) for place in places if place.startswith(HOME)]:
            entries.append(entry(area.name, paths, [f"*/{end}" for end in ends]))
        anywhere += [f"{place[1:]}/{end}" for place in places if place.startswith(ANYWHERE) for end in ends]
    entries.append(entry("in any folder", ["/"], anywhere, f"    exclude_path_pattern: {_array(_NOT_SEARCHED)}\n"))
    advice = "Put this file in UAC's artifacts/files/applications folder, and run:"
    command = "./uac -a files/applications/contrail.yaml,bodyfile/bodyfile.yaml --hash-collected OUT"
    return f"version: 1.0\nartifacts:\n{''.join(entries)}\n{_comment(advice, command)}"


def _array(values: Sequence[str]) -> str:
    return "[" + ", ".join(f'"{value}"' for value in values) + "]"
