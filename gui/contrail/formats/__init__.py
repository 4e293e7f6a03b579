"""Bytes in, values and offsets out. Nothing here knows of Copilot, paths or Qt."""
