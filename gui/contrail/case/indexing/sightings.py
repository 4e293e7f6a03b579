"""Follows known secrets to every record that holds a copy."""

from collections.abc import Iterable, Iterator

from contrail.case.index.layout import Find
from contrail.case.index.schema import NO_SESSION, FoundSecret, Listed, Sighting
from contrail.case.index.texts import meaning_of, texts_of
from contrail.case.indexing.listing import type_of
from contrail.case.indexing.spotting import Spot
from contrail.model.origin import Status
from contrail.model.records import Fact
from contrail.model.transcript import Item
from contrail.secrets import Masker, Match

_SENT = frozenset(
    {"prompt", "reply", "reasoning", "tool call", "tool output", "refusal", "attachment", "subagent prompt"}
    | {"subagent reply", "injected message", "system prompt"}
)


def locator(masker: Masker) -> Find:
    """Finds the masker's values. It scans each block once."""
    offsets: list[int] = []

    def find(block: bytes, start: int) -> int:
        if start == 0:
            offsets[:] = sorted((offset for offset, _ in masker.locate(block)), reverse=True)
        while offsets and offsets[-1] < start:
            offsets.pop()
        return offsets[-1] if offsets else -1

    return find


def sightings_in(
    masker: Masker, record: Listed, home: int, session: int, position: int, pointer: int, *, deleted: bool
) -> Iterator[tuple[int, Sighting]]:
    """Each secret in a record, by its index in the masker. `deleted` is whether the record's session was."""
    places: dict[int, str] = {}
    for place, text in texts_of(record):
        for _, _, secret in masker.spans(text):
            places.setdefault(secret, place)
    is_item = isinstance(record, Item)
    by_user = isinstance(record, Item) and record.call is not None and record.call.by_user
    orphan = isinstance(record, Fact) and record.remnant and record.status is Status.LIVE
    # An old version, or a copy in free space, proves no deletion: an update leaves those too.
    outlived = deleted or orphan or record.status is Status.DELETED or (isinstance(record, Item) and record.removed)
    for secret, place in places.items():
        target = (type_of(record), position, pointer)
        sent = is_item and place in _SENT and not by_user
        origins = record.origins
        if isinstance(record, Item) and record.checkpoint:
            changes = record.checkpoint.changed or ()
            holders = (c for c in changes if any(span[2] == secret for span in masker.spans(f"{c.text}\n{c.diff}")))
            origins = (*(origin for change in holders for origin in change.origins), *origins)
        yield (
            secret,
            Sighting(
                place, record.time, meaning_of(record), record.status, origins, home, session, target, sent, outlived
            ),
        )


def journeys(
    secrets: list[Match], seen: Iterable[tuple[int, Sighting]], spots: Iterable[tuple[int, Spot, int, int, bool]]
) -> list[FoundSecret]:
    """Each secret with its sightings in time order.

    A spot (with its secret, home, session and whether that was deleted) adds a sighting only where no listed record
    accounts for its bytes: a stored token, or a field of an event that the transcript does not show.
    """
    found = [FoundSecret(match, []) for match in secrets]
    covered: set[tuple[int, str, int | None]] = set()
    for secret, sighting in seen:
        found[secret].sightings.append(sighting)
        covered.update((secret, origin.file, origin.offset) for origin in sighting.origins)
    extra: dict[tuple[int, int, str, str], Sighting] = {}
    for secret, spot, home, session, deleted in spots:
        origins = tuple(origin for origin in spot.origins if (secret, origin.file, origin.offset) not in covered)
        covered.update((secret, origin.file, origin.offset) for origin in origins)
        if len(origins) < len(spot.origins) or not origins:
            continue
        if same := extra.get(key := (secret, session, spot.place, origins[0].file)):
            same.origins += origins
            continue
        outlived = deleted or spot.status is Status.DELETED
        meaning = "the time of its record" if spot.time else ""
        extra[key] = Sighting(
            spot.place, spot.time, meaning, spot.status, origins, home, session, None, False, outlived
        )
        found[secret].sightings.append(extra[key])
    for secret_found in found:
        secret_found.sightings.sort(key=in_time_order)
    return sorted(
        (one for one in found if one.sightings), key=lambda one: (in_time_order(one.sightings[0]), one.match.value)
    )


def in_time_order(sighting: Sighting) -> tuple[float, bool, bool, str, int]:
    """Undated copies go last. At one moment, what was said comes before the records made of it."""
    origin = sighting.origins[0]
    time = sighting.time.timestamp() if sighting.time else float("inf")
    return time, sighting.place != "prompt", sighting.session == NO_SESSION, origin.file, origin.offset or 0
