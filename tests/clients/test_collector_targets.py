"""Each collector's file is read back, and its patterns are applied as that tool's documentation describes."""

import csv
import re
import shlex
from fnmatch import fnmatchcase
from functools import cache

import pytest
import yaml

from contrail.case import Case
from contrail.cli.app import run
from contrail.clients import registry
from contrail.query import collector_targets
from tests.evidence.sources import write

TEXTS = {target.tool: target.text for target in collector_targets()}
AREAS = {area.name: area for area in registry.areas()}
WINDOWS, LINUX, MAC = "C:/Users/dev", "/home/dev", "/Users/dev"


def expression(glob):
    """A star stays within a name, and two stand for one name or more."""
    pattern = re.escape(glob).replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
    return re.sub(r"\\\{(.*)\\\}", lambda match: f"(?:{match[1].replace(',', '|')})", pattern)


@cache
def kape():
    patterns = [
        expression(one["Path"].replace("\\", "/").replace("%user%", "*"))
        + "(?:.+/)?" * one["Recursive"]
        + expression(one["FileMask"])
        for one in yaml.safe_load(TEXTS["KAPE"])["Targets"]
    ]
    return re.compile("|".join(patterns), re.IGNORECASE).fullmatch


@cache
def velociraptor():
    defaults = {one["name"]: one["default"] for one in yaml.safe_load(TEXTS["Velociraptor"])["parameters"]}
    patterns = [
        expression(root + row["Glob"])
        for root, name in ((defaults["Drive"] + "/", "WindowsGlobs"), ("", "UnixGlobs"))
        for row in csv.DictReader(defaults[name].splitlines())
    ]
    return re.compile("|".join(patterns), re.IGNORECASE).fullmatch


@cache
def uac():
    searches = [
        (re.compile(expression(path.replace("%user_home%", "{home,Users}/*").rstrip("/") + "/")), one["path_pattern"])
        for one in yaml.safe_load(TEXTS["UAC"])["artifacts"]
        for path in shlex.split(one["path"])
    ]
    return lambda path: any(top.match(path) and any(fnmatchcase(path, one) for one in ends) for top, ends in searches)


def missed(paths):
    on_windows, elsewhere = {"KAPE": kape, "Velociraptor": velociraptor}, {"UAC": uac, "Velociraptor": velociraptor}
    return [
        (tool, path)
        for path in paths
        for tool, takes in (on_windows if path.startswith("C:") else elsewhere).items()
        if not takes()(path)
    ]


def examples(rule, depth=7):
    """A file for each name that a rule takes, at each depth."""
    yield from (name.replace("*", "x") for name in rule.files)
    for folder in (*rule.folders, "other") if depth else ():
        if inner := rule.inside(folder):
            yield from (f"{rule.spelt(folder).replace('*', 'x')}/{name}" for name in examples(inner, depth - 1))


def folders(place):
    if place.startswith("**"):
        return [place.replace("**", top) for top in ("C:/src", f"{WINDOWS}/source/repos/a", f"{LINUX}/a", "/opt/a")]
    top = place.split("/")[1]
    homes = {"AppData": [WINDOWS], "Library": [MAC], ".config": [LINUX, MAC], ".local": [LINUX, MAC]}
    homes |= {".cache": [LINUX], ".var": [LINUX]}
    return [home + place[1:].replace("*", "1") for home in homes.get(top, [WINDOWS, LINUX, MAC])]


@pytest.mark.parametrize("name", AREAS)
def test_every_declared_file_is_collected_from_every_declared_place(name):
    area = AREAS[name]
    files = list(examples(area.rule))

    assert area.places, "an area must say where a collector is to look for it"
    assert files
    assert all(area.rule.reaches(file.split("/")) for file in files)
    assert missed(f"{folder}/{file}" for place in area.places for folder in folders(place) for file in files) == []


@pytest.mark.parametrize("name", AREAS)
def test_contrail_reads_what_is_collected_from_each_place(name, tmp_path):
    file = next(examples(AREAS[name].rule))
    file = {"vscode": "workspaceStorage/a/chatSessions/a.json", "copilot": "config.json"}.get(name, file)
    paths = {f"{folders(place)[0].replace(':', '').lstrip('/')}/{file}" for place in AREAS[name].places}
    for path in paths:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(b"{}")

    with Case.open([tmp_path], workers=0) as case:
        assert {view.path for view in case.contents.files()} == paths


def test_every_file_that_is_read_of_the_demo_is_collected(demo):
    with Case.open([demo.root], workers=0) as case:
        paths = [view.path for view in case.contents.files() if view.path != "SYNTHETIC.txt"]

    assert len(paths) > 20
    assert missed(re.sub("^/Users/", "C:/Users/", f"/{path}") for path in paths) == []


def test_what_kape_s_own_target_takes_opens_and_gives_each_session_its_state(demo, tmp_path):
    """That is `GitHubCopilot`, version 1.0. It leaves out `data.db`, the clones and VS Code's state."""
    taken = re.compile(
        r"/\.copilot/(?:session-state/|logs/|session-store\.db|[^/]+\.json$)"
        r"|/globalStorage/(?:github\.copilot-chat|emptyWindowChatSessions)/|/chat(?:Editing)?Sessions/"
    )
    paths = (path for path in demo.root.rglob("*") if path.is_file() and taken.search(path.as_posix()))
    write(tmp_path / "out/C", {path.relative_to(demo.root).as_posix(): path.read_bytes() for path in paths})

    with Case.open([demo.root], workers=0) as whole, Case.open([tmp_path / "out"], workers=0) as part:
        states = [{view.session.id: view.session.state for view in case.contents.sessions()} for case in (whole, part)]

    assert states[0] == states[1] != {}


def test_a_user_s_other_files_are_left():
    others = ("Documents/a.json", ".ssh/id_rsa", "AppData/Roaming/Code/User/settings.json", "a/.vs/a/v17/.suo")
    paths = [f"{home}/{name}" for home in (WINDOWS, LINUX) for name in others]

    assert len(missed(paths)) == 2 * len(paths)


def test_uac_s_own_parser_finds_one_key_on_each_line_and_a_dash_alone():
    keys = (
        "version|artifacts|description|supported_os|collector|path|(exclude_)?path_pattern|file_type|ignore_date_range"
    )

    assert all(re.fullmatch(rf"|#.*| *(-|({keys}):( [^#|]+)?)", line) for line in TEXTS["UAC"].splitlines())


def test_the_command_prints_one_or_writes_it(tmp_path, capsys):
    assert run(["collector", "uac"]) == 0
    assert capsys.readouterr().out == TEXTS["UAC"]
    assert run(["collector", "KAPE", "-o", str(tmp_path)]) == 0
    assert (tmp_path / "Contrail.tkape").read_text() == TEXTS["KAPE"]
    assert run(["collector", "kape", "-o", str(tmp_path / "no/such.tkape")]) == 2
