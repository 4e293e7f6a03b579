"""The areas that more than one client keeps files in, or that a shared reader serves."""

from enum import StrEnum


class Area(StrEnum):
    COPILOT = "copilot"
    """`.copilot`, a moved `COPILOT_HOME`, or one of the older XDG folders."""
    WEBVIEW = "webview"
    """`EBWebView`, the WebView2 user data folder."""
    APP_DATA = "app-data"
    """`com.github.githubapp` in the data folder: WebKit's storage and `app-skills`."""
    CLI_CACHE = "cli-cache"
    """`copilot` in the cache folder: `mcp-tools`."""
    FOUNDRY = "foundry"
    """`.github-copilot-cli`."""
    VSCODE = "vscode"
    """The `User` folder of VS Code or a fork."""
    AGENT_HOST = "agent-host"
    """`agentSessionData`, beside that folder."""
    PLUGINS = "editor-plugins"
    """`github-copilot`, which the editors' plugins share."""
    EXPORT = "export"
    """Any folder with a file that `/share` wrote."""
    TEMP = "temp"
    """A temporary folder with spilled tool output."""
