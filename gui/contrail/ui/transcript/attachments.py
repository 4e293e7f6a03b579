"""What was attached to a message. An image is decoded only from the bytes that the record itself holds."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from contrail.model.text import show_size
from contrail.model.transcript import Attachment
from contrail.ui.transcript.card import Body

MAX_PIXELS = 25_000_000
_MOST_IMAGES = 8
_KEPT = QSize(1120, 720)  # Twice the size that it is shown at, for dense screens.
_FORMATS = {b"\x89PNG\r\n\x1a\n": b"png", b"\xff\xd8\xff": b"jpeg", b"GIF8": b"gif", b"BM": b"bmp", b"RIFF": b"webp"}


def add_attachments(attachments: Sequence[Attachment], body: Body) -> tuple[QImage, ...]:
    """Describe each attachment in the body, and give the images to draw below it."""
    images: list[QImage] = []
    for attachment in attachments:
        size = None if attachment.size is None else show_size(attachment.size)
        facts = [attachment.name, attachment.kind, attachment.path, attachment.mime_type, size]
        if attachment.image is not None and not body.full:
            image = decode(attachment.image) if len(images) < _MOST_IMAGES else "too many images"
            if isinstance(image, str):
                facts.append(f"not shown: {image}")
            else:
                images.append(image)
        body.caption("Attached: " + " · ".join(dict.fromkeys(filter(None, facts))))
        body.add(attachment.text)
    return tuple(images)


def decode(data: bytes) -> QImage | str:
    """The image, or why there is none. Vector formats can name other files, so only these raster ones are read."""
    name = next((name for magic, name in _FORMATS.items() if data.startswith(magic)), None)
    if name is None:
        return "not a PNG, JPEG, GIF, BMP or WebP image"
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer, QByteArray(name))
    reader.setAutoDetectImageFormat(False)
    size = reader.size()
    if size.width() * size.height() > MAX_PIXELS:
        return f"{size.width():,} × {size.height():,} pixels is over the limit"
    image = reader.read() if size.isValid() else QImage()
    if image.isNull():
        return "the image could not be decoded"
    if size.boundedTo(_KEPT) == size:
        return image
    return image.scaled(_KEPT, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
