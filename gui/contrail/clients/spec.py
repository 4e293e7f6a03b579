"""The one declaration that tells the rest of Contrail about a client."""

from collections.abc import Mapping

from msgspec import field

from contrail.clients.shared.reader import Reader, TranscriptPlace
from contrail.evidence.area_parts import AreaPart
from contrail.evidence.areas import AreaSpec
from contrail.evidence.carving import Carver
from contrail.model.action import ActionKind
from contrail.model.client import ClientProfile, Testing


class ClientSpec(ClientProfile, frozen=True, kw_only=True):
    areas: tuple[AreaSpec, ...]
    area_parts: tuple[AreaPart, ...] = ()
    """Its own files in the areas that it shares with other clients."""
    readers: tuple[Reader, ...]
    carvers: tuple[Carver, ...] = ()
    """They rebuild its deleted files from a disk image, in the area `CARVED`, for its readers to claim."""
    transcripts: TranscriptPlace | None = None
    """Without it, none of the client's sessions is inferred to be deleted."""
    tools: Mapping[ActionKind, str] = field(default_factory=dict)
    """The names of its tools of each kind, separated by spaces."""
    hosts_others: bool = False
    """It runs another client inside it. A record of its own version shows its use, whoever's the sessions seem."""

    tested: Mapping[Testing, tuple[str, ...]] = field(default_factory=dict)
    """The labels of its readers, for the report's Limitations. One that is left out counts as the least tested."""
    untested: str = ""
    """What else a report should say of its testing, in whole sentences."""

    def testing_of(self, label: str) -> Testing:
        return next((testing for testing, labels in self.tested.items() if label in labels), Testing.SOURCE)

    @property
    def profile(self) -> ClientProfile:
        """Without its functions, so that it can be sent to a worker."""
        return ClientProfile(**{name: getattr(self, name) for name in ClientProfile.__struct_fields__})
