"""One row of the table `Turn`, whose `data` is a message as JSON."""

import binascii
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from contrail.clients.shared import agent_rounds
from contrail.clients.shared.uris import path_of
from contrail.formats.line_diff import unified
from contrail.model.basis import Basis
from contrail.model.origin import Origins, Status
from contrail.model.records import Fact, Topic
from contrail.model.times import UNDATED, TimeMeaning, TimeRelation
from contrail.model.transcript import BY_USER, MAX_IMAGE, Attachment, Author, Authorship, Item, ItemKind
from contrail.model.values import as_dict, as_list, as_text, flatten

_SENT = TimeMeaning("when the message was sent")
_BEGAN = TimeMeaning("when the reply began", TimeRelation.NO_EARLIER_THAN)
_FOR_A_REVIEW = Authorship(Author.PROGRAM, Basis.INFERRED, grounds="it is stored as a request for a code review")


class TurnRow(Struct):
    role: str | None
    data: dict[str, Any]
    remains: str | None
    """If the JSON is not whole, what is left of it. Then `data` has only what is intact."""
    created: datetime | None
    status: Status
    origins: Origins

    @property
    def whole(self) -> bool:
        return self.remains is None

    def items(self) -> Iterator[Item]:
        data = self.data
        meaning = UNDATED if self.created is None else _SENT if self.role == "user" else _BEGAN
        item = Item(ItemKind.UNKNOWN, self.created, "", self.origins, time_meaning=meaning)
        item = replace(item, status=self.status, partial=not self.whole)
        if not self.whole:
            yield replace(item, kind=ItemKind.FRAGMENT, text=self.remains or "", label="What is left of a turn")
            if "content" not in data and "editAgentRounds" not in data:
                return
        if self.role == "user":
            is_review = data.get("requestType") == "codeReview"
            kind, author = (ItemKind.INJECTED, _FOR_A_REVIEW) if is_review else (ItemKind.PROMPT, BY_USER)
            text = as_text(data.get("content")) or ""
            yield replace(item, kind=kind, text=text, author=author, attachments=tuple(_attachments(data)))
        elif self.role == "assistant":
            agent = agent_rounds.SUBAGENT if data.get("parentTurnId") else None
            item = replace(item, model=as_text(data.get("modelName")), agent=agent)
            yield from agent_rounds.message(item, data.get("content"))
            yield from agent_rounds.round_items(item, data.get("editAgentRounds"))
            yield from agent_rounds.errors(
                item, data.get("errorMessages") or [*filter(None, [data.get("errorMessage")])]
            )
            for path, before, after in self._edits():
                text = unified(path, before, after).text.replace(f"--- {path}\n+++ ", "", 1) or path
                yield replace(item, kind=ItemKind.NOTICE, label="File edited", text=text)
        else:
            yield replace(
                item, text=flatten(data), label=self.role or "", time_meaning=TimeMeaning.of_field("createdAt")
            )

    def versions(self, session_id: str) -> Iterator[Fact]:
        """Whether an edit was kept or undone is not updated in the row, so nothing is said of that."""
        for path, before, after in self._edits():
            for kind, text in (("content before the edit", before), ("content after the edit", after)):
                if text:
                    yield Fact(Topic.EDITS, kind, text, self.origins, None, session_id, status=self.status, path=path)

    def rest(self) -> dict[str, Any]:
        """Without the pictures and the versions of files."""
        read = ("contentImageReferences", "fileEdits" if self.role == "assistant" else "")
        return {key: value for key, value in self.data.items() if key not in read} | {"remains": self.remains}

    def _edits(self) -> Iterator[tuple[str, str, str]]:
        for edit in map(as_dict, as_list(self.data.get("fileEdits"))):
            before, after = (as_text(edit.get(key)) or "" for key in ("originalContent", "modifiedContent"))
            yield path_of(edit.get("fileURL")) or "file not recorded", before, after


def _attachments(data: dict[str, Any]) -> Iterator[Attachment]:
    for reference in map(as_dict, as_list(data.get("references"))):
        if uri := as_text(reference.get("uri")):
            path = path_of(uri) or uri
            yield Attachment(
                path.rstrip("/").rpartition("/")[2], as_text(reference.get("referenceType")) or "file", path
            )
    for picture in map(as_dict, as_list(data.get("contentImageReferences"))):
        try:
            image = binascii.a2b_base64(as_text(picture.get("data")) or "")
        except ValueError:
            image = b""
        file = path_of(picture.get("fileUrl"))
        name = file.rpartition("/")[2] if file else as_text(picture.get("source")) or "picture"
        yield Attachment(
            name, "image", file, size=len(image) or None, image=image if 0 < len(image) <= MAX_IMAGE else None
        )
