"""The Raw and Hex tabs of the Source panel."""

from functools import partial

from msgspec import structs
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QRadioButton, QVBoxLayout, QWidget

from contrail.model.image_options import Encryption
from contrail.model.origin import Origin
from contrail.model.text import count, one_line, show_size
from contrail.query import DiskPlace, body, disk_page, disk_place, hex_page, raw
from contrail.query.views import FileView, Ref
from contrail.ui.context import Context
from contrail.ui.dialogs.password import PasswordQuestion
from contrail.ui.source.hex_view import HexView
from contrail.ui.text_view import PagedText
from contrail.ui.widgets import copy_text, label, link_button, named

_MOST_PIECES = 200
"""Those that are marked as cited."""


class RawTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._shown: tuple[Ref, Origin | None] | None = None
        self.record = QRadioButton("As stored")
        self.record.setToolTip("The cited bytes as text, with JSON laid out")
        self.decoded = QRadioButton("Decoded text")
        self.decoded.setToolTip("The whole text of the selection")
        self.text = PagedText(context)
        choice = QHBoxLayout()
        choice.addWidget(self.record)
        choice.addWidget(self.decoded, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 0)
        layout.addLayout(choice)
        layout.addWidget(self.text, 1)
        self._wants_record = True
        for option in (self.record, self.decoded):
            option.clicked.connect(self._choose)

    def show_thing(self, ref: Ref, origin: Origin | None) -> None:
        """`origin` is None when no bytes are cited."""
        self._shown = (ref, origin)
        contents = self._context.contents
        self.record.setEnabled(origin is not None)
        self.text.show_text("")
        if origin is not None and self._wants_record:
            self.record.setChecked(True)
            self.text.show_pages(partial(raw, contents, origin))
        else:
            self.decoded.setChecked(True)
            self.text.show_pages(partial(body, contents, ref))

    def _choose(self) -> None:
        self._wants_record = self.record.isChecked()
        if self._shown:
            self.show_thing(*self._shown)


_NO_PASSWORD = "A case keeps no BitLocker password"
_ENCRYPTION = {
    Encryption.DECRYPTED: " · BitLocker is shown decrypted",
    Encryption.AS_STORED: f". {_NO_PASSWORD}, so the volume is shown encrypted, as it is stored.",
    Encryption.LOCKED_AROUND: f". {_NO_PASSWORD}, and its disk lies in a locked volume, so this is the copied file.",
}


class HexTab(QWidget):
    range_wanted = Signal()
    """As an exhibit."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._size = 0
        self._start = 0
        self._shown: tuple[FileView, Origin] | None = None
        self.disk = QRadioButton("In the disk")
        self.disk.setChecked(True)
        self.disk.setToolTip("The image’s own bytes, by their offset in the decoded disk")
        self.file = QRadioButton("In the file")
        self.file.setToolTip("The file in one piece, as it was copied or carved")
        self.unlock = link_button("Unlock…", partial(self._show_again, ask=True))
        self.view = HexView(context)
        self.offset = named(QLineEdit(placeholderText="Offset: 4096 or 0x1000"), "Go to offset")
        self.home = link_button("Cited bytes", lambda: self.view.go_to(self._start))
        self.note = label(role="muted", wrap=True)
        self.note.setContentsMargins(8, 0, 8, 0)
        self.masks = label(role="warning")
        self.masks.setContentsMargins(8, 0, 8, 0)
        self.masks.setMinimumWidth(1)
        top = QHBoxLayout()
        top.setContentsMargins(8, 8, 6, 0)
        top.addWidget(self.offset, 1)
        top.addWidget(self.home)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        choice = QHBoxLayout()
        choice.setContentsMargins(8, 0, 6, 0)
        for option in (self.disk, self.file):
            choice.addWidget(option, option is self.file)
            option.clicked.connect(lambda: self._show_again(ask=False))
        choice.addWidget(self.unlock)
        layout.addLayout(choice)
        layout.addWidget(self.note)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.masks)
        self.offset.returnPressed.connect(self._go)
        self.view.moved.connect(self._name_masks)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._show_menu)

    def show_bytes(self, file: FileView, origin: Origin, *, ask: bool = False) -> None:
        shown = self._shown = file, origin
        place, options = disk_place(self._context.contents, file.ref, origin), self._context.case.scans.options
        for option in (self.disk, self.file):
            option.setVisible(place is not None)
        self.unlock.hide()
        if not (place and self.disk.isChecked()):
            self._show_file(file, origin)
        elif place.encryption is Encryption.NONE:
            self._show_disk(place)
        else:
            if not ask:
                options = structs.replace(options, ask=None)
            elif isinstance(options.ask, PasswordQuestion):
                options.ask.forget()
            self._show_file(file, origin)
            self._context.jobs.run(
                self,
                lambda _: place.unlocked(options),
                lambda tried: self._show_disk(tried) if self._shown is shown else None,
                key="unlock",
            )

    def _show_again(self, *, ask: bool) -> None:
        if self._shown:
            self.show_bytes(*self._shown, ask=ask)

    def _show_file(self, file: FileView, origin: Origin) -> None:
        self._size, self._start = file.size, origin.offset or 0
        cited = range(self._start, self._start + (origin.length or 0))
        whole = len(cited) == file.size
        self.home.setVisible(bool(cited) and not whole)
        self.note.setText(f"{one_line(file.path.rpartition('/')[2], 30)} · {count(file.size, 'byte')}")
        fetch = partial(hex_page, self._context.contents, file.ref)
        self.view.show_file(fetch, file.size, range(0) if whole else cited)

    def _show_disk(self, place: DiskPlace) -> None:
        disk, pieces, more = place.disk, place.pieces, _ENCRYPTION.get(place.encryption, "")
        self.unlock.setVisible(place.encryption in (Encryption.AS_STORED, Encryption.LOCKED_AROUND))
        if place.encryption is Encryption.LOCKED_AROUND:
            self.note.setText(self.note.text() + more)
            return
        self._size, self._start = disk.size, pieces[0].start
        self.home.show()
        inner = f" of {one_line(disk.name, 30)}" * bool(disk.name)
        apart = f" · cited in {len(pieces):,} pieces" * (len(pieces) > 1)
        self.note.setText(f"Decoded disk{inner} · {show_size(disk.size)}{apart}{more}")
        fetch = partial(disk_page, self._context.contents, place, self._context.case.scans.options)
        self.view.show_file(fetch, disk.size, *pieces[:_MOST_PIECES])

    def _go(self) -> None:
        text = self.offset.text().strip().lower().replace(",", "")
        try:
            offset = int(text, 10 if text.isdecimal() else 16)
        except ValueError:
            offset = -1
        if 0 <= offset < self._size:
            self.view.go_to(offset)
        else:
            last = max(0, self._size - 1)
            self._context.announced.emit(f"Give an offset from 0 to {last:,} (0x{last:X}).")

    def _name_masks(self) -> None:
        names = self.view.masks()
        notes = ["-- not in the image"] * self.view.lacks_bytes() + [f"•• masked: {', '.join(names)}"] * bool(names)
        self.masks.setText(one_line(" · ".join(notes)))

    def _show_menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy the rows in view", lambda: copy_text(self.view.text()))
        menu.addAction("Save a range as exhibit…", self.range_wanted.emit)
        self._context.menu_requested.emit(menu)
        menu.popup(self.view.viewport().mapToGlobal(place))
