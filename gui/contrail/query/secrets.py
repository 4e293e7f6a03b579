"""Secrets as panes see them: each with its occurrences, and the masked text around each copy."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import islice

from contrail.index.schema import NO_SESSION, Occurrence
from contrail.index.texts import texts_of
from contrail.indexing.introducers import introduction
from contrail.indexing.occurrences import in_time_order, locator, occurrences_in
from contrail.model import labels
from contrail.model.text import MASK_CLOSE, MASK_OPEN, one_line
from contrail.query.indexes import CaseIndexes, ref_to
from contrail.query.known_secrets import KnownSecret
from contrail.query.masking import Mask
from contrail.query.scan import scan_records
from contrail.query.views import EVERY_COPY, HomeView, OccurrenceView, Ref, RefKind, SecretView
from contrail.secrets import Masker

MAX_CONTEXTS = 200
"""Per secret. Later occurrences keep their place and their citation."""
_RECORDS_KEPT = 4096
_RADIUS = 50


def find_marked(indexes: CaseIndexes) -> None:
    """Find the copies of the secrets that the examiner marked, which indexing did not know."""
    marked = [secret for secret in indexes.secrets if not (secret.occurrences or secret.exported)]
    if not marked:
        return
    masker = Masker([(secret.match.value, "") for secret in marked])
    places: list[list[tuple[int, Occurrence]]] = [[] for _ in marked]
    for source, home, key, records in scan_records(indexes, EVERY_COPY, locator(masker), lambda: None, texts=False):
        index = indexes[source]
        deleted = key != NO_SESSION and index.sessions[key].session.deleted is not None
        for ref, _ in records:
            pointer = index.layout(key).pointers[ref.position] if ref.kind is RefKind.ITEM else ref.id
            found = occurrences_in(masker, indexes.record(ref), home, key, ref.position, pointer, deleted=deleted)
            for number, occurrence in found:
                places[number].append((source, occurrence))
    for secret, own in zip(marked, places, strict=True):
        secret.occurrences = sorted(own, key=lambda one: in_time_order(one[1]))


class SecretOccurrences:
    def __init__(
        self, indexes: CaseIndexes, mask: Mask, homes: Mapping[tuple[int, int], HomeView], *, masked: bool
    ) -> None:
        self._indexes, self._mask, self._homes, self._masked = indexes, mask, homes, masked
        self.view = lru_cache(None)(self._view)
        self._contexts = lru_cache(_RECORDS_KEPT)(self._contexts_in)

    def _view(self, number: int) -> SecretView:
        secret = self._indexes.secrets[number - 1]
        match, first = secret.match, introduction([occurrence for _, occurrence in secret.occurrences])
        exported = secret.exported
        first = exported.introduction if exported else first
        repeated = self._indexes.copies.repeated_places(secret.occurrences)
        quoted = set(islice((at for at in range(len(secret.occurrences)) if at not in repeated), MAX_CONTEXTS))
        return SecretView(
            Ref(RefKind.SECRET, 0, number),
            secret.label,
            match.kind,
            match.confidence.value,
            rule=match.rule,
            advice=match.advice,
            introduced_by=self._mask.text(exported.introduced_by if exported else labels.introduced_by(first)),
            introducer=first.introducer,
            introducer_basis=first.basis,
            identifier=self._mask.text(match.identifier),
            ordinary=secret.ordinary,
            sent_to_model=any(occurrence.sent_to_model for _, occurrence in secret.occurrences),
            outlived_deletion=any(occurrence.outlived_deletion for _, occurrence in secret.occurrences),
            false_alarm=secret.false_alarm,
            occurrences=tuple(
                self._occurrence(secret, at, repeated.get(at, at), quoted) for at in range(len(secret.occurrences))
            ),
            value=None if self._masked or secret.only_label else match.value,
        )

    def _occurrence(self, secret: KnownSecret, position: int, counted: int, quoted: set[int]) -> OccurrenceView:
        source, occurrence = secret.occurrences[position]
        target = ref_to(source, occurrence.session, *occurrence.target) if occurrence.target else None
        return OccurrenceView(
            Ref(RefKind.OCCURRENCE, 0, secret.number, position),
            self._mask.all(occurrence.place),
            occurrence.time,
            occurrence.time_meaning,
            status=occurrence.status,
            origins=self._mask.all(occurrence.origins),
            context=self._context(secret, target) if target and counted in quoted else "",
            home=self._homes[source, occurrence.home],
            session=None if occurrence.session == NO_SESSION else Ref(RefKind.SESSION, source, occurrence.session),
            target=target,
            sent_to_model=occurrence.sent_to_model,
            outlived_deletion=occurrence.outlived_deletion,
            beside=self._mask.all(occurrence.beside),
            counted_as=Ref(RefKind.OCCURRENCE, 0, secret.number, counted),
        )

    def _context(self, secret: KnownSecret, target: Ref) -> str:
        if not secret.only_label:
            return self._contexts(target).get(secret.number, "")
        mask = f"{MASK_OPEN}{secret.label}{MASK_CLOSE}"
        text = next((text for _, text in texts_of(self._indexes.record(target)) if mask in text), "")
        return self._around(text, text.find(mask), text.find(mask) + len(mask)) if text else ""

    def _contexts_in(self, target: Ref) -> dict[int, str]:
        """By each secret's number, the words around its first copy. In the text's order, neighbours share the work."""
        found: dict[int, str] = {}
        for _, text in texts_of(self._indexes.record(target)):
            for start, end, index in self._masker.spans(text):
                if (number := self._indexes.secrets[index].number) not in found:
                    found[number] = self._around(text, start, end)
        return found

    def _around(self, text: str, start: int, end: int) -> str:
        return one_line("".join(self._mask.around(text, start, end, _RADIUS)), 260)

    @cached_property
    def _masker(self) -> Masker:
        """It knows false alarms too, and is there in unmasked contents."""
        secrets = self._indexes.secrets
        return Masker([(one.match.value, "") for one in secrets], {one.match.value for one in secrets if one.ordinary})
