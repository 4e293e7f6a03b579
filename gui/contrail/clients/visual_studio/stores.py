"""The places in which Visual Studio keeps a chat, and the names of its tools."""

from contrail.model.action import ActionKind
from contrail.model.client import StoreSpec

NAME = "Visual Studio"
CHAT, SNAPSHOTS, TRACES, LOG = "Visual Studio chat", "Edit snapshots", "Traces", "Chat log"
CARVED_CHAT = StoreSpec(
    "Carved Visual Studio chat", "The chat’s transcript, as carved from the disk", carved_from=(CHAT,)
)
CARVED_SNAPSHOTS = StoreSpec("Carved edit snapshots", "Those copies, as carved from the disk", carved_from=(SNAPSHOTS,))
CARVED_TRACES = StoreSpec(
    "Carved traces", "That telemetry, as carved from the disk", carved_from=(TRACES,), telemetry=True
)
CARVED_LOG = StoreSpec("Carved chat log", "That log, as carved from the disk", carved_from=(LOG,))
CARVED_LINES = "visual-studio-lines"
"""The folder of the carved traces and logs."""
STORES = (
    StoreSpec(CHAT, "The chat’s own transcript in Visual Studio", primary=True, authority=2),
    StoreSpec(SNAPSHOTS, "Copies of the files that the chat edited", authority=4),
    StoreSpec(TRACES, "Visual Studio’s telemetry, in the temporary folder", authority=5, telemetry=True),
    StoreSpec(LOG, "Visual Studio’s diagnostic log", authority=6),
)
TOOLS = {
    ActionKind.COMMAND: "run_command_in_terminal",
    ActionKind.READ: """get_file read_file debugger_read_file get_files_in_project file_search code_search
        grep_search""",
    ActionKind.WRITE: """create_file edit_file remove_file apply_patch replace_string_in_file
        multi_replace_string_in_file""",
    ActionKind.URL: "get_web_pages",
}
