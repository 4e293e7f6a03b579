"""Times as evidence writes them, and as Contrail prints them."""

from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum

from msgspec import Struct

from contrail.model.basis import Basis


class TimeRelation(StrEnum):
    """How the moment of a thing relates to the time that is kept for it."""

    AT = "at"
    NO_LATER_THAN = "no-later-than"
    NO_EARLIER_THAN = "no-earlier-than"


class TimeMeaning(Struct, frozen=True, array_like=True, gc=False):
    event: str
    """What happened then: "when the row was written". If that is `UNKNOWN`, the name of the field."""
    relation: TimeRelation = TimeRelation.AT
    basis: Basis = Basis.RECORDED

    @classmethod
    def of_field(cls, name: str) -> "TimeMeaning":
        return cls(name, basis=Basis.UNKNOWN)

    def as_upper_bound(self) -> "TimeMeaning":
        return TimeMeaning(self.event, TimeRelation.NO_LATER_THAN, self.basis)


UNDATED = TimeMeaning.of_field("")
EVENT_LOGGED = TimeMeaning("when the event was logged")
FILE_TIME = TimeMeaning("when the file was last modified")
SESSION_START = TimeMeaning("its earliest record")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_YEAR, _LAST_YEAR = 2, 9998  # Any zone can be applied to these without overflow.
_from_iso = datetime.fromisoformat


def parse_time(value: object) -> datetime | None:
    """An ISO 8601 text as UTC; one without a zone is UTC already. Anything else is None."""
    if not isinstance(value, str):
        return None
    try:
        moment = _from_iso(value)
    except ValueError:
        return None
    if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
        return None
    if moment.tzinfo is UTC:
        return moment
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def from_epoch(value: object, per_second: int = 1, epoch: datetime = EPOCH) -> datetime | None:
    """A count of `per_second` units since `epoch`. Zero, and what is not a possible time, is None."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not value:
        return None
    if per_second == 1000 and 10**9 <= value < 10**10:
        return None  # Seconds, it seems, and certainly no time in 1970.
    try:
        moment = epoch + timedelta(microseconds=value * 1_000_000 // per_second)
    except (OverflowError, ValueError):
        return None
    return moment if _FIRST_YEAR <= moment.year <= _LAST_YEAR else None


def iso(moment: datetime | None) -> str | None:
    """ISO 8601 in UTC, to the millisecond unless the time is finer."""
    if moment is None:
        return None
    precision = "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def show_time(moment: datetime | None, zone: tzinfo = UTC, *, exact: bool = True, named: bool = True) -> str:
    """A time for people: "2026-10-14 09:12:03.481 UTC". A missing one is the empty text."""
    if moment is None:
        return ""
    local = moment.astimezone(zone)
    text = local.replace(tzinfo=None).isoformat(" ", "milliseconds" if exact else "seconds")
    return f"{text} {local.tzname()}" if named else text


def show_known_time(moment: datetime | None, zone: tzinfo, *, exact: bool = True, named: bool = True) -> str:
    """Without ".000", since some stores keep only whole seconds."""
    return show_time(moment, zone, exact=exact and bool(moment and moment.microsecond), named=named)
