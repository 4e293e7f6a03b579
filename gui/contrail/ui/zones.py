"""Time zones as the examiner names them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from PySide6.QtCore import QTimeZone

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+−-])\s*([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?", re.IGNORECASE)


def parse_zone(text: str) -> tzinfo | None:
    """UTC, an IANA name or a fixed offset such as +05:30. It reads back what `str` makes of its result."""
    text = text.strip()
    if text.upper() == "UTC":
        return UTC
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def machine_zone() -> tzinfo:
    """This machine's zone with its summer-time rules, or else its present offset."""
    name = bytes(QTimeZone.systemTimeZoneId().data()).decode(errors="replace")
    return parse_zone(name) or timezone(datetime.now().astimezone().utcoffset() or timedelta())
