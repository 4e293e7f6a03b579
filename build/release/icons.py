"""The application's icon in each system's format, from the one drawing."""

import struct

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from . import ROOT

DRAWING = ROOT / "resources" / "icons" / "contrail.svg"
ICO_SIZES = (16, 20, 24, 32, 40, 48, 64, 256)
_ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def png(size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(DRAWING.read_bytes()).render(painter)
    return _encoded(image, b"png")


def installer_picture() -> bytes:
    """The side of the installer's last page, at twice NSIS's size so that it is sharp on a dense screen."""
    image = QImage(328, 628, QImage.Format.Format_RGB888)
    image.fill(QColor("#e8f0fc"))
    with QPainter(image) as painter:
        QSvgRenderer(DRAWING.read_bytes()).render(painter, QRectF(68, 64, 192, 192))
    return _encoded(image, b"bmp")


def ico() -> bytes:
    """Qt writes one size to a file, and Windows wants several: a directory, then the pictures. 0 stands for 256."""
    pictures = [png(size) for size in ICO_SIZES]
    directory = struct.pack("<3H", 0, 1, len(pictures))
    offset = len(directory) + 16 * len(pictures)
    for size, picture in zip(ICO_SIZES, pictures, strict=True):
        directory += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    return directory + b"".join(pictures)


def icns() -> bytes:
    return _chunk(b"icns", b"".join(_chunk(kind, png(size)) for kind, size in _ICNS_SIZES.items()))


def _encoded(image: QImage, kind: bytes) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, kind).write(image)
    return bytes(buffer.data().data())


def _chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack(">I", 8 + len(data)) + data
