"""Carves whole files: found by a deleted entry or by their first bytes, and checked from the start."""
