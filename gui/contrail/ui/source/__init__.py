"""The Source panel: where the selection comes from, down to its bytes."""
