"""Deleted chats in a disk image. Many programs save such a list, so only a deleted entry shows that one is Neovim's."""

from collections.abc import Iterator

from contrail.clients.neovim.chat import CARVED_STORE, FOLDER, read_chat
from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.checks import whole_json
from contrail.clients.shared.carved_files.formats import CarvedFormat, Checked, always
from contrail.clients.shared.reader import Artefact, Record
from contrail.model.values import as_dict, as_list

_FORMAT = CarvedFormat(folder="neovim-chats", area=FOLDER, paths=rf"/{FOLDER}/.+\.json")


def _check(candidate: Candidate) -> Checked | None:
    """It must be a list of messages of just the entry's size, or the clusters may have been another file's since."""
    text = candidate.text()
    value, length = whole_json(text) or (None, 0)
    if not as_list(value) or len(text) != candidate.size or text[length:].strip():
        return None
    is_chat = all("role" in as_dict(message) for message in as_list(value))
    return Checked(length, (candidate.path or "").rpartition("/")[2]) if is_chat else None


def _read(artefact: Artefact) -> Iterator[Record]:
    return read_chat(artefact, carved=True)


CARVER = _FORMAT.carver(
    always(_check), caveat="A deleted chat of Neovim is found only while a directory still names it."
)
READER = _FORMAT.reader("Carved Neovim chats", CARVED_STORE, _read)
