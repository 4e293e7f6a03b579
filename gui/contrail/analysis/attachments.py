"""Attachments, and the images that a log holds for them."""

import base64
import binascii
from typing import Any

from contrail.model.transcript import MAX_IMAGE, Attachment
from contrail.model.values import as_dict, as_int, as_list, as_text

_KEPT = 16
"""An asset is logged just before the event that names it, so only the last few are held."""


class Assets:
    def __init__(self) -> None:
        self._recent: dict[str, dict[str, Any]] = {}

    def add(self, asset: dict[str, Any]) -> str:
        """Remember a `session.binary_asset`, and describe it."""
        self._recent[str(asset.get("assetId"))] = asset
        if len(self._recent) > _KEPT:
            del self._recent[next(iter(self._recent))]
        return f"{asset.get('mimeType')}, {asset.get('byteLength')} bytes, {asset.get('assetId')}"

    def attachments(self, entries: object) -> tuple[Attachment, ...]:
        return tuple(self._attachment(as_dict(entry)) for entry in as_list(entries)) if entries else ()

    def _attachment(self, entry: dict[str, Any]) -> Attachment:
        entry = self._recent.get(str(entry.get("assetId")), {}) | entry
        kind, mime_type = as_text(entry.get("type")) or "attachment", as_text(entry.get("mimeType"))
        path = as_text(entry.get("path")) or as_text(entry.get("filePath")) or as_text(entry.get("url"))
        name = as_text(entry.get("displayName")) or as_text(entry.get("title")) or path or kind
        text = as_text(entry.get("text")) or as_text(entry.get("omittedReason")) or ""
        image = _image(entry.get("data")) if (mime_type or "").startswith("image/") else None
        return Attachment(name, kind, path, mime_type, as_int(entry.get("byteLength")), text, image)


def _image(data: object) -> bytes | None:
    if not isinstance(data, str) or len(data) * 3 // 4 > MAX_IMAGE:
        return None
    try:
        return base64.b64decode(data, validate=True)
    except (binascii.Error, ValueError):
        return None
