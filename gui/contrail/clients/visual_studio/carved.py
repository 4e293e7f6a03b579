"""Deleted chats in a disk image. Every length in MessagePack is stated, so a foreign cluster seldom fits."""

import re

from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.formats import Checked, Extent
from contrail.clients.visual_studio.messages import REPLY, REQUEST, is_message
from contrail.clients.visual_studio.shapes import first_text
from contrail.formats.message_pack import leading_values
from contrail.model.values import UUID, as_dict, as_text

_ID = re.compile(UUID)


def check(candidate: Candidate) -> Checked | None:
    """A header, and messages up to the first that is not whole, or that answers no request of this chat."""
    values = leading_values(candidate.read, 1)
    first, length = next(values, (None, 0))
    chat = first_text((header := as_dict(first)).get("Id")) or ""
    if candidate.read(0, 1) != b"\x01" or not (_ID.fullmatch(chat) and "TimeCreated" in header and "User" in header):
        return None
    asked: set[str | None] = set()
    for message, end in values:
        if not is_message(message) or not (turn := as_text(message[1].get("CorrelationId"))):
            break
        if message[0] == REQUEST:
            asked.add(turn)
        elif message[0] == REPLY and turn not in asked and not candidate.ordered:
            break
        length = end
    extent = Extent.WHOLE if candidate.path and length == candidate.size else Extent.START
    return Checked(length, chat, "copilot-chat/unknown/sessions", frozenset({chat}), extent)
