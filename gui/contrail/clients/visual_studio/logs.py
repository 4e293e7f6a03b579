"""`VSGitHubCopilotLogs/*.log`. A log names each chat file as it is saved, and so shows where else to collect."""

import re
from collections.abc import Iterator

from contrail.clients.shared.documents import pieces
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.visual_studio.shapes import solution_in, solution_name
from contrail.clients.visual_studio.stores import LOG, NAME
from contrail.model.records import Fact, SessionInfo, Text, Topic
from contrail.model.values import UUID

SAVED = re.compile(rf"Updating session file '([^\r\n]{{1,1000}}?[\\/]sessions[\\/]({UUID}))'")


def read_log(artefact: Artefact) -> Iterator[Record]:
    """No time is taken from a line, since its zone is not known."""
    named: set[str] = set()
    for origin, _, text in pieces(artefact.file):
        yield Text("log", text, (origin,))
        for path, session_id in SAVED.findall(text):
            if path not in named:
                named.add(path)
                cwd = solution_in(path)
                yield SessionInfo(session_id, LOG, (origin,), client=NAME, cwd=cwd, repository=solution_name(cwd))
                yield Fact(Topic.SESSION, "chat saved as", path, (origin,), LOG, session_id)
