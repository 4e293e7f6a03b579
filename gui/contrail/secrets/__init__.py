"""Finds secrets in decoded evidence, and masks them in text and bytes. Nothing is ever validated online."""

from contrail.secrets.grouping import consolidate
from contrail.secrets.labels import label_for
from contrail.secrets.masker import Masker
from contrail.secrets.match import Confidence, Match
from contrail.secrets.rules import Rules, load_rules
from contrail.secrets.scanner import Scanner

__all__ = ["Confidence", "Masker", "Match", "Rules", "Scanner", "consolidate", "label_for", "load_rules"]
