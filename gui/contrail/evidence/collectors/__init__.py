"""Triage collectors' layouts and records. To add one: a module, a line in `COLLECTORS`, a test."""

from contrail.evidence.collectors.collection import Collection
from contrail.evidence.collectors.doubleagent import Doubleagent
from contrail.evidence.collectors.kape import Kape
from contrail.evidence.collectors.uac import Uac
from contrail.evidence.collectors.velociraptor import Velociraptor

COLLECTORS: tuple[type[Collection], ...] = (Doubleagent, Kape, Velociraptor, Uac)
