"""Runs `contrail-cli export` in this process."""

import json
from unittest.mock import patch

from click.testing import CliRunner

from contrail.case import Case
from contrail.cli import export as command


def export(source, *words):
    """The JSON export, which is also left as `export.json` beside the source."""
    output = source.with_name("export.json")
    with patch.object(command, "open_case", lambda sources, rules: Case.open(sources, rules=rules, workers=0)):
        CliRunner().invoke(command.export, [str(source), "-o", str(output), *words], catch_exceptions=False)
    return json.loads(output.read_bytes())
