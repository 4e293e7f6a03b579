"""Between the rows of an index and the terms of a case."""

from contrail.case.index.schema import Type, micros
from contrail.case.views import Period, Ref, RefKind


def ref_to(source: int, session: int, kind: int, position: int, pointer: int) -> Ref:
    """The ref of what a row of the index lists."""
    if kind == Type.ITEM:
        return Ref(RefKind.ITEM, source, session, position)
    return Ref(Type(kind).ref_kind, source, pointer)


def in_period(period: Period) -> str:
    """The SQL condition for a period."""
    bounds = [f"time {sign} {micros(moment)}" for sign, moment in zip((">=", "<="), period, strict=True) if moment]
    return " AND ".join(bounds) or "1"
