"""Frozen records, origins and problems: the vocabulary of every other package."""
