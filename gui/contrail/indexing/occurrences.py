"""Follows known secrets to every record that holds a copy."""

import re
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from functools import partial
from itertools import chain

from msgspec.structs import replace

from contrail.index.layout import Find, in_order
from contrail.index.schema import NO_SESSION, OCCURRENCE, FoundSecret, Listed, Occurrence
from contrail.index.texts import meaning_of, texts_of
from contrail.indexing.introducers import is_filed_as_users, writer_of
from contrail.indexing.listing import type_of
from contrail.indexing.secret_scan import SecretHit
from contrail.indexing.worker import WorkerContext
from contrail.model.origin import Status
from contrail.model.records import Fact
from contrail.model.roles import Place, Role
from contrail.model.secrets import NOTHING_BESIDE, Beside
from contrail.model.times import UNDATED, TimeMeaning
from contrail.model.transcript import Item
from contrail.scratch import Scratch
from contrail.secrets import Masker, Match
from contrail.secrets.neighbours import could_be_word, is_ordinary, word_use

_SENT = frozenset(
    {Role.PROMPT, Role.REPLY, Role.REASONING, Role.TOOL_CALL, Role.TOOL_OUTPUT, Role.REFUSAL, Role.ATTACHMENT}
    | {Role.SUBAGENT_MESSAGE, Role.INJECTED, Role.SYSTEM_PROMPT}
)
_OF_RECORD = TimeMeaning("the time of its record")


def locator(masker: Masker, *, disguised: bool = False) -> Find:
    """Finds the masker's values, if `disguised` in every form that it masks, which is slower. It scans a block once."""
    offsets: list[int] = []

    def find(block: bytes, start: int) -> int:
        if start == 0:
            found = masker.byte_spans(block) if disguised else masker.locate(block)
            offsets[:] = sorted((place[0] for place in found), reverse=True)
        while offsets and offsets[-1] < start:
            offsets.pop()
        return offsets[-1] if offsets else -1

    return find


def occurrences_in(
    masker: Masker, record: Listed, home: int, session: int, position: int, pointer: int, *, deleted: bool
) -> Iterator[tuple[int, Occurrence]]:
    """Each secret in a record, by its index in the masker. `deleted` is whether the record's session was."""
    places: dict[int, Place] = {}
    words: defaultdict[int, list[tuple[str, int, int]]] = defaultdict(list)
    for place, text in texts_of(record):
        for start, end, secret in masker.spans(text):
            places.setdefault(secret, place)
            if could_be_word(masker.value(secret)):
                words[secret].append((text, start, end))
    is_item = isinstance(record, Item)
    by_user = isinstance(record, Item) and record.call is not None and record.call.by_user
    orphan = isinstance(record, Fact) and record.remnant and record.status is Status.LIVE
    # An old version, or a copy in free space, proves no deletion: an update leaves those too.
    outlived = deleted or orphan or record.status is Status.DELETED or (isinstance(record, Item) and record.removed)
    for secret, place in places.items():
        target = (type_of(record), position, pointer)
        sent = place.role is Role.MODEL_REQUEST or (is_item and place.role in _SENT and not by_user)
        origins = record.origins
        if isinstance(record, Item) and record.checkpoint:
            changes = record.checkpoint.changed or ()
            holders = (c for c in changes if any(span[2] == secret for span in masker.spans(f"{c.text}\n{c.diff}")))
            origins = (*(origin for change in holders for origin in change.origins), *origins)
        yield (
            secret,
            Occurrence(
                place,
                record.time,
                meaning_of(record),
                record.status,
                origins=origins,
                home=home,
                session=session,
                target=target,
                sent_to_model=sent,
                outlived_deletion=outlived,
                writer=writer_of(place, record, masker.value(secret)),
                filed_as_users=is_filed_as_users(place, record),
                use=word_use(words[secret]) if secret in words else None,
            ),
        )


def found_secrets(
    worker: WorkerContext,
    scratch: Scratch,
    secrets: list[Match],
    seen: Mapping[int, Sequence[int]],
    hits: Iterable[tuple[int, SecretHit, int, int, bool]],
    paths: Iterable[str | None],
) -> list[FoundSecret]:
    """Each secret with its occurrences in time order. `seen` has the pointers to those in listed records.

    A hit (with its secret, home, session and whether that was deleted) adds an occurrence only where no listed record
    accounts for its bytes: a stored token, or a field of an event that the transcript does not show.
    `paths` are the sessions' folders and projects, whose names are ordinary words of the evidence.
    """
    get = partial(worker.shards.get, decoder=OCCURRENCE)
    names = {name for path in set(paths) if path for name in re.split(r"[/\\]", path.lower())}
    found = [
        FoundSecret(match, ordinary=_is_ordinary(match.value, map(get, seen.get(secret, ())), names))
        for secret, match in enumerate(secrets)
    ]

    def listed(secret: int) -> Iterator[tuple[Hashable, Occurrence]]:
        for pointer in seen.get(secret, ()):
            copy = get(pointer)
            if not found[secret].ordinary or (copy.use and copy.use.as_password):
                yield pointer, copy

    covered: MutableMapping[tuple[int, str, int | None], Hashable] = (
        scratch.mapping()
    )  # A pointer, or a key of `extra`.
    besides: MutableMapping[Hashable, Beside] = scratch.mapping()
    extra: defaultdict[int, dict[Hashable, Occurrence]] = defaultdict(dict)
    for secret in seen:
        covered.update(((secret, at.file, at.offset), key) for key, copy in listed(secret) for at in copy.origins)
    for secret, hit, home, session, deleted in hits:
        if not (cited := [(secret, origin.file, origin.offset) for origin in hit.origins]):
            continue
        if (key := next(filter(None, map(covered.get, cited)), None)) is None:
            if copy := extra[secret].get(key := (secret, session, hit.place, hit.origins[0].file)):
                copy.origins += hit.origins
            else:
                extra[secret][key] = _unlisted(hit, home, session, deleted=deleted)
        besides[key] = besides.get(key, NOTHING_BESIDE).completed(hit.match.beside)
        for place in cited:
            covered.setdefault(place, key)
    for secret, one in enumerate(found):
        every = chain(listed(secret), extra[secret].items())
        copies = (replace(copy, beside=besides.get(key, NOTHING_BESIDE)) for key, copy in every)
        pointers = array("q", map(worker.other.put, copies))
        worker.other.flush()
        one.places = in_order(pointers, lambda pointer: in_time_order(get(pointer))).tobytes()
    return sorted(
        (one for one in found if one.places), key=lambda one: (in_time_order(get(one.pointers[0])), one.match.value)
    )


def _is_ordinary(value: str, copies: Iterable[Occurrence], names: set[str]) -> bool:
    return could_be_word(value) and (value.lower() in names or is_ordinary([*{one.use for one in copies if one.use}]))


def _unlisted(hit: SecretHit, home: int, session: int, *, deleted: bool) -> Occurrence:
    return Occurrence(
        hit.place,
        hit.time,
        _OF_RECORD if hit.time else UNDATED,
        hit.status,
        origins=hit.origins,
        home=home,
        session=session,
        sent_to_model=hit.place.role is Role.MODEL_REQUEST,
        outlived_deletion=deleted or hit.status is Status.DELETED,
        writer=writer_of(hit.place),
    )


def in_time_order(occurrence: Occurrence) -> tuple[float, bool, bool, str, int]:
    """Undated copies go last. At one moment, what was said comes before the records made of it."""
    origin = occurrence.origins[0]
    time = occurrence.time.timestamp() if occurrence.time else float("inf")
    return (
        time,
        occurrence.place.role is not Role.PROMPT,
        occurrence.session == NO_SESSION,
        origin.file,
        origin.offset or 0,
    )
