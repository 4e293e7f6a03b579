"""Secrets as panes see them: each with its journey, and the masked text around each copy."""

from functools import lru_cache
from typing import TYPE_CHECKING

from contrail.case.index.rows import ref_to
from contrail.case.index.schema import NO_SESSION, Sighting
from contrail.case.index.texts import texts_of
from contrail.case.indexing.sightings import in_time_order, locator, sightings_in
from contrail.case.known_secrets import KnownSecret
from contrail.case.sifting import sift
from contrail.case.views import WHOLE_CASE, Ref, RefKind, Scope, SecretView, SightingView
from contrail.model.text import one_line
from contrail.secrets import Masker

if TYPE_CHECKING:
    from contrail.case.contents import Contents

MAX_CONTEXTS = 200
"""Per secret. Later stops keep their place and their citation."""
_START = 12


class Journeys:
    def __init__(self, contents: "Contents", secrets: list[KnownSecret]) -> None:
        self._contents = contents
        self.secrets = secrets
        self.view = lru_cache(None)(self._view)

    def in_scope(self, scope: Scope) -> list[KnownSecret]:
        def inside(source: int, stop: Sighting) -> bool:
            if scope.sessions is not None:
                return Ref(RefKind.SESSION, source, stop.session) in scope.sessions
            return scope.home == Ref(RefKind.HOME, source, stop.home)

        everything = scope.sessions is None and scope.home is None
        return [secret for secret in self.secrets if everything or any(inside(*stop) for stop in secret.journey)]

    def views(self, scope: Scope) -> list[SecretView]:
        return [self.view(secret.number) for secret in self.in_scope(scope)]

    def follow_marked(self) -> None:
        """Find the copies of the secrets that the examiner marked, which indexing did not know."""
        marked = [secret for secret in self.secrets if not secret.journey]
        if not marked:
            return
        contents, masker = self._contents, Masker([(secret.match.value, "") for secret in marked])
        for source, home, key, records in sift(contents, WHOLE_CASE, locator(masker), lambda: None, texts=False):
            index = contents.indexes[source]
            deleted = key != NO_SESSION and index.sessions[key].session.deleted is not None
            for ref, _ in records:
                pointer = index.layout(key).pointers[ref.position] if ref.kind is RefKind.ITEM else ref.id
                record = contents.record(ref)
                for number, stop in sightings_in(masker, record, home, key, ref.position, pointer, deleted=deleted):
                    marked[number].journey.append((source, stop))
        for secret in marked:
            secret.journey.sort(key=lambda stop: in_time_order(stop[1]))

    def _view(self, number: int) -> SecretView:
        secret = self.secrets[number - 1]
        match = secret.match
        return SecretView(
            Ref(RefKind.SECRET, 0, number),
            secret.label,
            match.kind,
            match.confidence.value,
            match.rule,
            match.advice,
            self._contents.mask(secret.introduced_by),
            any(stop.sent_to_model for _, stop in secret.journey),
            any(stop.outlived_deletion for _, stop in secret.journey),
            secret.false_alarm,
            tuple(self._stop(secret, position, *stop) for position, stop in enumerate(secret.journey)),
            None if self._contents.masked else match.value,
        )

    def _stop(self, secret: KnownSecret, position: int, source: int, stop: Sighting) -> SightingView:
        contents = self._contents
        target = ref_to(source, stop.session, *stop.target) if stop.target else None
        return SightingView(
            Ref(RefKind.SIGHTING, 0, secret.number, position),
            contents.mask(stop.place),
            stop.time,
            stop.time_meaning,
            stop.status,
            contents.masking.all(stop.origins),
            self._context(secret, target) if target and position < MAX_CONTEXTS else "",
            contents.home(source, stop.home),
            None if stop.session == NO_SESSION else Ref(RefKind.SESSION, source, stop.session),
            target,
            stop.sent_to_model,
            stop.outlived_deletion,
        )

    def _context(self, secret: KnownSecret, target: Ref) -> str:
        value = secret.match.value
        texts = [text for _, text in texts_of(self._contents.record(target))]
        for wanted in (value, value[:_START]):
            for text in texts:
                if (at := text.find(wanted)) >= 0:
                    return one_line("".join(self._contents.masking.around(text, at, at + len(wanted), 50)), 260)
        return ""
