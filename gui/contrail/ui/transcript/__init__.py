"""The Transcript pane: one session as a conversation."""

from contrail.ui.transcript.pane import TranscriptPane

__all__ = ["TranscriptPane"]
