"""Our own drawn symbols, which look the same whatever fonts a machine has."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from contrail.resources import resource


@cache
def icon(name: str, colour: str = "") -> QIcon:
    """A drawing of resources/icons in the given colour, sharp at every usual size and scale."""
    drawing = resource("icons", f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    renderer = QSvgRenderer(drawing)
    result = QIcon()
    for size in (16, 20, 24, 32, 48) if colour else (16, 32, 48, 64, 128, 256):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        result.addPixmap(pixmap)
        faded = QPixmap(pixmap)
        with QPainter(faded) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
            painter.fillRect(faded.rect(), QColor(0, 0, 0, 80))
        result.addPixmap(faded, QIcon.Mode.Disabled)
    return result
