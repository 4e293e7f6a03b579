"""Tests by which a client recognises a file that lies alone."""

import re

from contrail.evidence.areas import LoneFile

EVENT = re.compile(r'"type"\s*:\s*"(?:session|user|assistant|tool|system|permission|subagent|hook)\.\w+"')
"""The type of an event, as Copilot's logs have it."""


def is_named(file: LoneFile, name: str) -> bool:
    """Whether it is the database of this name. A file that the examiner chose may have lost its header."""
    return file.name.lower() == name and (file.chosen or file.schema is not None)


def has_table(file: LoneFile, definition: bytes) -> bool:
    """`definition` is a pattern for what follows CREATE TABLE."""
    return bool(file.schema and re.search(rb'CREATE TABLE (?:IF NOT EXISTS )?"?' + definition, file.schema))


def is_json(file: LoneFile) -> bool:
    """By its start or by its name."""
    named = file.name.lower().endswith((".jsonl", ".json") if file.chosen else ".jsonl")
    return file.schema is None and (named or file.text.lstrip("\0 \t\r\n").startswith("{"))


def stem(file: LoneFile) -> str:
    return file.name.rpartition(".")[0] or file.name
