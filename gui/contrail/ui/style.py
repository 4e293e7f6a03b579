"""Turns a theme into Qt's palette and style sheet."""

from functools import cache
from string import Template

from msgspec.structs import asdict
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from contrail.resources import resource
from contrail.ui.theme import LIGHT, Theme

_MONO_FAMILIES = ("Cascadia Mono", "Consolas", "Menlo", "DejaVu Sans Mono", "Liberation Mono")
_SANS_FAMILIES = ("Segoe UI", "Tahoma", "Arial", "Liberation Sans", "DejaVu Sans")
_Role = QPalette.ColorRole


def apply_theme(root: QWidget | QApplication, theme: Theme) -> None:
    """Style all below `root`. A label's `role` is title, heading, muted or a tone; a button can be `primary`.

    With the sheet on the window rather than on the application, a pane is built in half the time.
    """
    colours = {name: value for name, value in asdict(theme).items() if isinstance(value, str)}
    size = QApplication.font().pointSizeF()
    QFont.insertSubstitutions("MS Shell Dlg", _SANS_FAMILIES)  # An alias on Windows, which Qt can draw as a serif.
    sheet = Template(resource("themes", "window.qss").read_text(encoding="utf-8")).substitute(
        colours,
        hover=_blend(theme.base, theme.text, 0.06),
        handle=_blend(theme.base, theme.text, 0.25),
        disabled=_disabled(theme),
        accent_hover=_blend(theme.accent, theme.text, 0.2),
        check=LIGHT.accent,
        title_size=round(size * 1.4),
        brand_size=round(size * 2.6),
        icons=resource("icons").as_posix(),
    )
    if sheet == root.styleSheet():
        return
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(_palette(theme))
    root.setStyleSheet(sheet)


def mono_font() -> QFont:
    font = QFont(_mono_family())
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


@cache
def _mono_family() -> str:
    fallback = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    return next((family for family in _MONO_FAMILIES if QFontDatabase.hasFamily(family)), fallback)


def _blend(under: str, over: str, share: float) -> str:
    a, b = QColor(under), QColor(over)
    pairs = ((a.red(), b.red()), (a.green(), b.green()), (a.blue(), b.blue()))
    return "#" + "".join(f"{round(low + (high - low) * share):02x}" for low, high in pairs)


def _disabled(theme: Theme) -> str:
    return _blend(theme.base, theme.muted, 0.6)


def _palette(theme: Theme) -> QPalette:
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    roles = {
        theme.text: (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
        theme.base: (_Role.Base, _Role.ToolTipBase),
        theme.side: (_Role.AlternateBase,),
        theme.selection: (_Role.Highlight,),
        theme.accent: (_Role.Link, _Role.LinkVisited, _Role.Accent),
        theme.muted: (_Role.PlaceholderText,),
        theme.border: (_Role.Mid,),
    }
    for colour, names in roles.items():
        for role in names:
            palette.setColor(role, QColor(colour))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_disabled(theme)))
    return palette
