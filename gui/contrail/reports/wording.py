"""The fixed text of every report, from resources/templates/wording.yaml."""

from functools import cache

import yaml

from contrail.resources import resource


def wording(part: str) -> dict[str, str]:
    return _parts()[part]


@cache
def _parts() -> dict[str, dict[str, str]]:
    parts: dict[str, dict[str, str]] = yaml.safe_load(resource("templates", "wording.yaml").read_bytes())
    return parts
