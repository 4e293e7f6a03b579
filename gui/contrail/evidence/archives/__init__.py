"""Zip and tar archives as trees of nodes. Members are copied out under names of our own."""
