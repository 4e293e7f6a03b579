"""Findings about several copies of one home."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from contrail.model import labels
from contrail.model.copies import Changed, CopyOrder
from contrail.model.finding import FindingKind
from contrail.model.text import count, one_line
from contrail.model.transcript import ItemKind
from contrail.query.comparing.differences import Difference, differing_messages, grounds
from contrail.query.comparing.versions import Version
from contrail.query.contents import Contents, unmasked
from contrail.query.findings.finding import Excerpt, Finding
from contrail.query.home_copies.homes import Succession, shared_records
from contrail.query.views import Link, Pane, Scope, Tone
from contrail.query.withheld.contents import taken_by

_MOVED = "A home that was moved or restored to another computer has the same records too."
_REWRITTEN = "A rewind, a repair or an update rewrites a transcript, and a file copied while in use can be cut short."
_VERBS = {Changed.GONE: "gone", Changed.ALTERED: "altered", Changed.NEW: "put in among earlier ones"}


def of_copies(contents: Contents, scope: Scope) -> Iterator[Finding]:
    copies = unmasked(contents).copies
    for step in copies.successions:
        if scope.home not in (None, step.before.ref, step.after.ref):
            continue
        names = contents.mask(copies.name(step.before)), contents.mask(copies.name(step.after))
        if scope.sessions is None:
            yield _same_home(contents, step, names)
        for id_ in step.shared:
            refs = {home.ref_of(home.sessions[id_]) for home in (step.before, step.after)}
            if scope.sessions is None or refs & scope.sessions:
                every = differing_messages(contents, step.before, step.after, id_)
                if found := [one for one in every if not (one.ordinary or _is_withheld(contents, one))]:
                    yield _rewritten(found, names, step.order)


def _same_home(contents: Contents, step: Succession, names: tuple[str, str]) -> Finding:
    home = contents.home(step.after.ref.source, step.after.ref.id)
    text = (
        f"The home of {one_line(home.account, 40)} is in this case twice: “{names[0]}” and “{names[1]}”. "
        f"{grounds(contents, step.before.ref, step.after.ref)} Each thing is counted once."
    )
    both = step.before, step.after
    shared = (copy.sessions[id_].session for id_ in step.shared[:1] for copy in both)
    origins = contents.masking.all(
        tuple(origin for session in shared for origin in session.origins[:1])
        or tuple(copy.identity.records[name] for name in shared_records(*both)[:1] for copy in both)
        or tuple(one.file.named() for copy in both for one in islice(copy.files.values(), 1))
    )
    link = Link(Pane.DELETED, copies=(step.before.ref, step.after.ref))
    return Finding(FindingKind.SAME_HOME_TWICE, text, Tone.WARNING, link, _MOVED, origins=origins)


def _is_withheld(contents: Contents, one: Difference) -> bool:
    return any(taken_by(contents, ref) for ref in (one.before, one.after) if ref)


def _rewritten(found: list[Difference], names: tuple[str, str], order: CopyOrder) -> Finding:
    found = [one for one in found if one.thing is not ItemKind.BOOKKEEPING] or found
    numbers = Counter(one.change for one in found)
    fates = [f"{count(numbers[one], 'item is', 'items are')} {verb}" for one, verb in _VERBS.items() if numbers[one]]
    fates = ["its bookkeeping events differ"] if found[0].thing is ItemKind.BOOKKEEPING else fates
    first = min(found, key=lambda one: one.thing is not ItemKind.PROMPT)
    return Finding(
        FindingKind.COPIES_DISAGREE,
        f"From the copy “{names[0]}” to the next, {labels.series(fates)}."
        + " Which copy is the earlier is not known." * (order is CopyOrder.UNKNOWN),
        Tone.DANGER,
        Link(ref=first.ref),
        _REWRITTEN,
        session=first.session,
        time=first.time(),
        origins=tuple(origin for one in first.versions() if one for origin in one.origins[:1]),
        excerpts=partial(_excerpts, first, names),
    )


def _excerpts(first: Difference, names: tuple[str, str]) -> list[Excerpt]:
    return [version_excerpt(f"In {name}", one) for name, one in zip(names, first.versions(), strict=True) if one]


def version_excerpt(lead: str, one: Version) -> Excerpt:
    parts = one.parts(600) if one.span else ("", "".join(one.parts(600)), "")
    return Excerpt(lead, one.ref, one.time, one.origins[:1], *parts)
