"""CopilotChat.nvim, a plugin for Neovim. It saves a chat only when asked to, and over any earlier one of that name."""

import re

from contrail.clients.neovim import carved
from contrail.clients.neovim.chat import AREA_NAME, CARVED_STORE, FOLDER, NAME, READER, STORE, TOOLS
from contrail.clients.spec import ClientSpec
from contrail.evidence.areas import APP_FOLDERS, AreaSpec, FileMatch, LoneFile
from contrail.evidence.rules import FileRule
from contrail.model.client import StoreSpec

_CHAT = re.compile(r'\s*\[\s*\{.*?"role"\s*:\s*"(?:user|assistant)"', re.DOTALL)


def _lone_file(file: LoneFile) -> FileMatch | None:
    """Many programs save such a list, so only its folder shows whose it is."""
    return FileMatch(file.name) if file.folder.lower() == FOLDER and _CHAT.match(file.text) else None


CLIENT = ClientSpec(
    name=NAME,
    areas=(
        AreaSpec(
            name=AREA_NAME,
            rule=FileRule(["*.json"], deep=True),
            looked_for=FOLDER,
            places=(f"~/AppData/Local/*/{FOLDER}", f"~/.local/share/*/{FOLDER}"),
            usual_place=f"{APP_FOLDERS}/nvim(?:-data)?/{FOLDER}",
            folder_name=FOLDER,
            lone_file=_lone_file,
            session_files=("",),
        ),
    ),
    readers=(READER, carved.READER),
    carvers=(carved.CARVER,),
    stores=(StoreSpec(STORE, "The chat, as it was last saved", primary=True),),
    other_stores=(StoreSpec(CARVED_STORE, "The chat, as carved from the disk", carved_from=(STORE,)),),
    tools=TOOLS,
    untested=(
        "Neovim's plugin saves a chat only on request, and its messages have no times. "
        "It can also use providers other than Copilot, and a saved chat does not say which one answered."
    ),
)
