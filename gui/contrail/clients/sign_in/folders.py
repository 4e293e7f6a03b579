"""The language server's part of `github-copilot`: the files at its top."""

from contrail.clients.shared.areas import Area
from contrail.clients.shared.lone_files import has_table
from contrail.evidence.area_parts import AreaPart, has_any
from contrail.evidence.areas import FileMatch, LoneFile
from contrail.evidence.rules import FileRule, with_sidecars

_ACCOUNTS = ("apps.json", "hosts.json")
_FILES = (*_ACCOUNTS, "versions.json", *with_sidecars("auth.db"))


def _lone_file(file: LoneFile) -> FileMatch | None:
    if has_table(file, rb"oauth_tokens\b[^;]{0,800}?token_ciphertext"):
        return FileMatch("auth.db")
    if file.name.lower() in _ACCOUNTS and '"oauth_token"' in file.text:
        return FileMatch(file.name.lower())
    return None


PART = AreaPart(
    area=Area.PLUGINS, rule=FileRule([*_FILES, "oauth.json"]), confirm=has_any(*_FILES), lone_file=_lone_file
)
