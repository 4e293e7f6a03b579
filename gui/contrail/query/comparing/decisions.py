"""The examiner's decisions on which homes are one, masked."""

from datetime import datetime

from msgspec import Struct

from contrail.query.contents import Contents, unmasked
from contrail.query.views import Ref


class DecisionView(Struct, frozen=True):
    homes: tuple[Ref, Ref]
    names: tuple[str, str]
    same: bool
    reason: str
    decided: datetime

    def words(self, subject: str = "") -> str:
        subject = subject or f"“{self.names[0]}” and “{self.names[1]}”"
        verdict = "the same home" if self.same else "not the same home"
        return f"The examiner decided that {subject} are {verdict}. Reason: “{self.reason.removesuffix('.')}”."


def decisions(contents: Contents) -> list[DecisionView]:
    return [
        DecisionView(
            (first.ref, second.ref),
            (home_title(contents, first.ref), home_title(contents, second.ref)),
            one.same,
            contents.mask(one.reason),
            one.decided,
        )
        for (first, second), one in unmasked(contents).copies.decisions.items()
    ]


def home_title(contents: Contents, home: Ref) -> str:
    """Its user, its source and its date."""
    copies = unmasked(contents).copies
    own = copies.homes[home]
    return contents.mask(f"{own.home.user or 'Unknown user'}: {copies.name(own)}")
