"""Which tone each status and outcome has, so that every list agrees."""

from contrail.case.views import Tone
from contrail.model.origin import Status
from contrail.model.transcript import Outcome

STATUSES = tuple(status.value for status in Status)
STATUS_TONES = {
    Status.LIVE: Tone.PLAIN,
    Status.SUPERSEDED: Tone.MUTED,
    Status.DELETED: Tone.DANGER,
    Status.CARVED: Tone.WARNING,
}
OUTCOME_TONES = {
    Outcome.RAN: Tone.PLAIN,
    Outcome.FAILED: Tone.WARNING,
    Outcome.DENIED: Tone.DANGER,
    Outcome.UNFINISHED: Tone.WARNING,
}
