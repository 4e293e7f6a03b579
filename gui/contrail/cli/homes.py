"""`homes`: which homes of a case are taken for one, and the examiner's decisions on that."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from contrail.cli.common import PATH, echo, field, open_case
from contrail.model.origin import ContrailError

if TYPE_CHECKING:
    from contrail.query import Contents
    from contrail.query.views import Ref

_Ids = tuple[str, str] | None


@click.command()
@click.argument("path", metavar="CASE", type=PATH)
@click.option("--same", nargs=2, metavar="ID ID", help="Decide that these are the same home.")
@click.option("--not-same", nargs=2, metavar="ID ID", help="Decide that these are not the same home.")
@click.option("--reason", metavar="WORDS", help="Why. Reports print it.")
@click.option("--withdraw", nargs=2, metavar="ID ID", help="Take back the decision on these.")
def homes(path: Path, same: _Ids, not_same: _Ids, reason: str | None, withdraw: _Ids) -> None:
    """List the homes of a case, or overrule the inference that two are, or are not, one home.

    A line has a home's id, the id of the home that it is counted with or -, and its name, with tabs between.
    """
    from contrail.case import is_case
    from contrail.query import comparable, decisions, home_title

    given = [ids for ids in (same, not_same, withdraw) if ids]
    if len(given) > 1:
        raise click.UsageError("Give only one of --same, --not-same and --withdraw.")
    if bool(same or not_same) != (reason is not None):
        raise click.UsageError("Give a --reason with --same or --not-same, and only with those.")
    if given and not is_case(path):
        raise ContrailError(f"{path} is not a case file. Make one first: contrail-cli index SOURCE... --case NAME")
    with open_case([path]) as case:
        for ids in given:
            first, second = (_home(case.contents, id_) for id_ in ids)
            if withdraw:
                case.home_decisions.withdraw(first, second)
            else:
                case.home_decisions.decide(first, second, same=bool(same), reason=reason or "")
        contents = case.contents
        known = comparable(contents)
        for home in contents.homes:
            latest = contents.home(home.copy.latest.source, home.copy.latest.id).id if home.copy else "-"
            echo(
                "\t".join((home.id, latest, field(home_title(contents, home.ref) if home.ref in known else home.name)))
            )
        for one in decisions(contents):
            echo(field(f"contrail-cli: {one.words()}"), error=True)


def _home(contents: "Contents", id_: str) -> "Ref":
    if found := next((home.ref for home in contents.homes if home.id == id_), None):
        return found
    raise ContrailError(f"No home has the id {id_}. The case has: {', '.join(home.id for home in contents.homes)}")
