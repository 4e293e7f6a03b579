"""Turns records into transcript items, sessions and deletions. It reads no evidence."""
