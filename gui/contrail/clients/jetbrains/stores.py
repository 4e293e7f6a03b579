"""The names of the client, and of its own store."""

import re

from contrail.model.client import StoreSpec

NAME = "JetBrains"
CHATS = StoreSpec(
    "Nitrite store", "The plugin’s database of a project’s chats", primary=True, in_rows=True, authority=2
)
CARVED_CHATS = StoreSpec(
    "Carved Nitrite documents", "The chat’s records, as carved from the disk", carved_from=(CHATS.name,)
)
CARVED_FOLDER = "jetbrains-chats"
CHUNK = re.compile(rb"chunk:[0-9a-f]+,.{0,16000}?org\.dizitart", re.DOTALL)
"""The start of a chunk that Nitrite wrote."""
OTHER_FORMS = "JetBrains chat stores of an unknown form"
