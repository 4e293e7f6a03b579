"""Every client. To add one: a package with a `ClientSpec`, and its line in `CLIENTS`."""

from collections.abc import Iterator

from msgspec import structs

from contrail.clients import copilot_cli, desktop, eclipse, jetbrains, neovim, sign_in, visual_studio, vscode, xcode
from contrail.clients.shared.reader import Artefact, Reader
from contrail.clients.spec import ClientSpec
from contrail.evidence.area_parts import with_parts
from contrail.evidence.areas import AreaSpec
from contrail.evidence.carving import Carver
from contrail.evidence.files import Home
from contrail.model.tools import ToolNames

CLIENTS: list[ClientSpec] = [
    copilot_cli.CLIENT,
    desktop.CLIENT,
    vscode.CLIENT,
    visual_studio.CLIENT,
    jetbrains.CLIENT,
    eclipse.CLIENT,
    xcode.CLIENT,
    neovim.CLIENT,
    sign_in.CLIENT,
]


def areas() -> list[AreaSpec]:
    """Once each, though clients can share one. A later client is asked first, as an earlier one may take the rest."""
    once = {id(area): area for client in CLIENTS for area in client.areas}
    parts = [part for client in reversed(CLIENTS) for part in client.area_parts]
    return [with_parts(area, parts) for area in once.values()]


def carvers() -> list[Carver]:
    return sorted((carver for client in CLIENTS for carver in client.carvers), key=lambda carver: carver.rank)


def readers() -> dict[str, Reader]:
    """By label."""
    every = (reader for client in CLIENTS for reader in client.readers)
    return {reader.label: reader for reader in sorted(every, key=lambda reader: reader.takes_the_rest)}


def tool_names() -> dict[str, ToolNames]:
    """By a reader's label. Its own client's names come first; the others' follow, since one can host another."""
    tables = [client.tools for client in CLIENTS]
    own = ((client, ToolNames(client.tools, *tables)) for client in CLIENTS)
    return {reader.label: names for client, names in own for reader in client.readers}


def claim_all(home: Home) -> Iterator[tuple[Reader, Artefact]]:
    """Each artefact of a home, with its reader."""
    claimed: set[str] = set()
    for reader in readers().values():
        if reader.takes_the_rest:
            home = structs.replace(home, files=[file for file in home.files if file.path not in claimed])
        for artefact in reader.claim(home):
            claimed.update(file.path for file in (artefact.file, *artefact.companions.values()))
            yield reader, artefact
