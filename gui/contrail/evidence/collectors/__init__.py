"""Triage collectors' layouts and records. To add one: a module, a line in `COLLECTORS`, a test."""

from contrail.evidence.collectors.collection import Collection

COLLECTORS: tuple[type[Collection], ...] = ()
