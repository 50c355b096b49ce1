"""Looking at a file, attached or made by a reply: as what it is, and as its text."""

from __future__ import annotations

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QStackedWidget, QWidget

from chatdesk.engine.documents import PDF, Sheet, is_table
from chatdesk.engine.notebooks import token_cost
from chatdesk.markup.made import Kind, Made, kind_of
from chatdesk.session.events import ATTACHMENT, Citation, Part
from chatdesk.translation import number, plural, tr
from chatdesk.ui.preview.belongings import name_of
from chatdesk.ui.preview.copies import Copies
from chatdesk.ui.preview.facts import Paragraph
from chatdesk.ui.preview.long_text import LongText
from chatdesk.ui.preview.opened_document import OpenedDocument
from chatdesk.ui.preview.pages import Pages
from chatdesk.ui.preview.picture import Decoded, Picture, decode, reduce
from chatdesk.ui.preview.table import Delimited, Listed, Table
from chatdesk.ui.preview.tinting import Tinting
from chatdesk.ui.preview.zooming import Zooming
from chatdesk.ui.shared import wording
from chatdesk.ui.shared.pictures import to_qt
from chatdesk.ui.transcript.drawing.diagrams import Diagram, Sketch
from chatdesk.ui.transcript.view import TranscriptView
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.buttons import Button, IconButton
from chatdesk.ui.widgets.combo_box import ComboBox
from chatdesk.ui.widgets.labels import ElidedLabel, divider, size_text
from chatdesk.ui.widgets.layout import column, row
from chatdesk.ui.widgets.number_box import NumberBox
from chatdesk.ui.widgets.tabs import TabBar

if TYPE_CHECKING:
    from chatdesk.ui.state.workspace import Workspace

T = TypeVar("T")
_DIAGRAM_SCALE, _DIAGRAM_ROOM = 4, QSize(3000, 3000)  # Sharp when zoomed, and when saved.
_DIAGRAM_ENLARGED = 1.5
_PROSE = {"", "txt", "text", "md", "markdown"}
# Their text was drawn out of them, and is not their source.
_NOT_AS_WRITTEN = {"pdf", "docx", "xlsx", "xls", "ods", "pptx", "odt", "epub", "html", "htm"}


class AttachmentView(QWidget):
    dismissed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._engine, self._bridge, self._theme = workspace.engine, workspace.bridge, workspace.theme
        self._notices, theme = workspace.notices, workspace.theme
        self._give_way = workspace.engine.right_of_way.give_way
        self.owner, self.part = "", Part("")
        self.made: Made | None = None
        self.kind, self._language = Kind.CODE, ""
        self._shown = [0]  # Rises with each file. Workers read it too.
        self._form: QWidget | None = None  # What shows the file as what it is.
        self._diagram: Diagram | None = None
        self._opened: OpenedDocument | None = None
        self._sheets: list[Sheet] = []
        self._copies = Copies(workspace, self)

        self.name, self.about, self.note = ElidedLabel("", "heading"), Paragraph("caption"), Paragraph("muted")
        self.name.elide = Qt.TextElideMode.ElideMiddle
        self.close_button = IconButton(theme, "close", tr("Close attachment"), self.dismissed.emit, size=14)
        self.faces = TabBar(tr("How it is shown"))
        self.faces.addTab(tr("Preview"))
        self.faces.addTab("")
        self.faces.currentChanged.connect(self._show_face)
        self.picture, self.text, self.table = Picture(), LongText(theme), Table(theme)
        self.pages = Pages(theme, self._bridge)
        self.pages.setAccessibleDescription(tr("Pictures of the pages. The Text tab has their words."))
        self.page_box = NumberBox(minimum=1)
        self.page_box.setKeyboardTracking(False)
        self.page_box.setButtonSymbols(NumberBox.ButtonSymbols.NoButtons)
        self.page_box.setAccessibleName(tr("Page"))
        self.page_box.valueChanged.connect(self.pages.go_to)
        self.pages.turned.connect(self._show_page_number)
        self.pages.unmarked.connect(lambda: self.faces.setCurrentIndex(1))  # In the text it can always be marked.
        self.sheet_box = ComboBox()
        self.sheet_box.setAccessibleName(tr("Sheet"))
        self.sheet_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sheet_box.setMinimumContentsLength(10)
        self.sheet_box.currentIndexChanged.connect(self._show_sheet)
        self.document = TranscriptView(theme, right_of_way=workspace.engine.right_of_way)
        self.document.save_requested.connect(self._copies.save_code)
        self.document.made_opened.connect(self._open_part_of_document)
        tinting = Tinting(self.text.editor, theme, self._bridge, self._give_way)
        self.text.replaced.connect(lambda: tinting.follow(self._language))
        self._content = QStackedWidget()
        for view in (self.text, self.picture, self.table, self.pages, self.document):
            self._content.addWidget(view)
        self._body = column(self._content)

        self.browser_button = Button(
            tr("Open in browser"), lambda: self._copies.open_in_browser(self.part.text), "primary"
        )
        self.copy_button = IconButton(theme, "copy", tr("Copy"), self._copy, show_label=True, kind="muted")
        save = tr("Save…")
        self.save_button = IconButton(theme, "download", save, self._choose_path, show_label=True, kind="muted")
        self.smaller = IconButton(theme, "minus", tr("Zoom out"), partial(self._zoom, -1))
        self.larger = IconButton(theme, "plus", tr("Zoom in"), partial(self._zoom, 1))
        top = row(self.name, self.close_button, margins=(16, 10, 8, 0))
        top.setStretch(0, 1)  # So that its room does not depend on when its text was last measured.
        notes = column(self.about, self.note, spacing=6, margins=(16, 0, 12, 4))
        faces = row(self.faces, None, self.page_box, self.sheet_box, margins=(6, 0, 12, 0))
        buttons = self.copy_button, self.save_button, None, self.smaller, self.larger, self.browser_button
        foot = row(*buttons, spacing=0, margins=(8, 10, 10, 10))
        column(top, notes, faces, self._body, divider(), foot, spacing=0, on=self).setStretch(3, 1)
        self.setFocusProxy(self._content)
        theme.changed.connect(self._restyle)
        self._bridge.closed.connect(self._let_go_of_file)

    def show_made(self, owner: str, made: Made) -> None:
        self._show(owner, Part(ATTACHMENT, made.code, name_of(made)), made.language, Citation(), made)

    def show_part(self, owner: str, part: Part, passage: Citation | None = None) -> None:
        """An empty part clears it."""
        ending = PureWindowsPath(part.name).suffix[1:].lower()
        self._show(owner, part, "" if ending in _NOT_AS_WRITTEN else ending, passage or Citation(), None)

    def save_to(self, path: Path) -> None:
        """A diagram is saved as a picture if the name ends as one's does."""
        owner, part, diagram = self.owner, self.part, self._diagram
        if diagram and path.suffix.lower() == ".png":
            self._copies.save(lambda: diagram.png, path)
        else:
            ending = b"\n" if self.made else b""
            self._copies.save(lambda: self._bytes_of(owner, part) + ending, path)

    def _show(self, owner: str, part: Part, language: str, passage: Citation, made: Made | None) -> None:
        self._let_go_of_file()
        self.owner, self.part, self.made, self._diagram = owner, part, made, None
        self.kind, self._language = kind_of(language, part.text), language
        self.name.setText(part.name or tr("Attachment"))
        self.about.show_text(size_text(part.size) if part.size else language if made else "")
        self.note.show_text(self._note_on(part))
        self.picture.show_picture(None)
        self.table.show_rows(None)
        self.document.clear()
        self.pages.show_pages()
        self._sheets = []
        self.sheet_box.clear()
        for view in (self.text.editor, self.picture, self.table, self.pages, self.document.canvas):
            view.setAccessibleName(self.name.text())
        self.copy_button.setEnabled(bool(part.text))
        self.save_button.setEnabled(bool(part.blob or part.text))
        self.browser_button.setVisible(self.kind is Kind.PAGE)
        self._set_font()
        self._begin_form(passage)
        self.text.show_text(part.text, passage.start, passage.end)
        if part.text and not made:
            self._run(partial(token_cost, part), lambda tokens: self._add_fact(wording.tokens(tokens)))

    def _begin_form(self, passage: Citation) -> None:
        owner, part, kind = self.owner, self.part, self.kind
        is_marked = passage.end > passage.start
        if part.is_image and part.blob:
            self._offer(self.picture)
            self._run(lambda: decode(self._bytes_of(owner, part)), self._on_picture)
        elif part.media_type == PDF and part.blob:
            self._offer(self.pages)
            opened = self._open(passage)
            self._run(opened.page_sizes, partial(self._on_pages, opened, passage))
        elif kind is not Kind.TABLE and part.blob and is_table(part.name, part.media_type):
            self._offer(self.table)
            self._run(self._open(passage).sheets, partial(self._on_sheets, passage))
        elif not part.text:
            self._offer(None)
        elif kind.is_drawn:
            self._offer(self.picture, is_marked)
            self._draw()
        elif kind is Kind.DOCUMENT:
            self._offer(self.document, is_marked)
            self.document.show_document(part.text)
        elif kind is Kind.TABLE:
            self._offer(self.table)
            read = partial(_rows_of, part.text, self._give_way)
            self._run(read, partial(self._on_rows, passage))
        else:
            self._offer(None)

    def _open(self, passage: Citation) -> OpenedDocument:
        self._opened = OpenedDocument(self.part, partial(self._bytes_of, self.owner, self.part), passage)
        return self._opened

    def _offer(self, form: QWidget | None, text_first: bool = False) -> None:
        self._form = form
        self.faces.setTabText(1, tr("Source") if self._language else tr("Text"))
        self.faces.setVisible(form is not None and bool(self.part.text))
        self.faces.setCurrentIndex(int(form is None or text_first))
        self._show_face()

    def _show_face(self) -> None:
        view = self._form if self._form and self.faces.currentIndex() == 0 else self.text
        self._content.setCurrentWidget(view)
        self._content.setFocusProxy(view)
        self._body.setContentsMargins(*((0, 0, 0, 0) if view is self.document else (16, 10, 4, 4)))
        for button in (self.smaller, self.larger):
            button.setVisible(isinstance(view, Zooming))
        self.page_box.setVisible(view is self.pages and self.pages.count > 1)
        self.sheet_box.setVisible(view is self.table and len(self._sheets) > 1)

    def _run(self, work: Callable[[], T], on_done: Callable[[T], object]) -> None:
        """If it fails, the reason and the text are shown instead."""
        is_stale = self._staleness()
        self._bridge.run(
            work,
            lambda result: None if is_stale() else on_done(result),
            lambda error: None if is_stale() else self._fall_back(error_text(error)),
            owner=self,
        )

    def _staleness(self) -> Callable[[], bool]:
        shown, now = self._shown, self._shown[0]
        return lambda: shown[0] != now

    def _fall_back(self, reason: str) -> None:
        self.note.show_text(reason)
        self._offer(None)

    def _note_on(self, part: Part) -> str:
        if not part.blob and not part.text:
            return tr("Only this file's name is known. It was not in the export that the chat came from.")
        if not part.is_image and not part.text and part.media_type != PDF:
            return tr("This kind of file can't be shown. Save a copy to open it.")
        return " ".join(part.left_out)

    def _set_font(self) -> None:
        is_prose = self._language.lower() in _PROSE and (self.made is None or self.kind is Kind.DOCUMENT)
        self.text.editor.setFont(self._theme.font("code" if self._language or self.made else "control"))
        modes = QPlainTextEdit.LineWrapMode
        self.text.editor.setLineWrapMode(modes.WidgetWidth if is_prose or not self.made else modes.NoWrap)
        self.text.editor.setTabStopDistance(self.text.editor.fontMetrics().horizontalAdvance("    "))

    def _restyle(self) -> None:
        self._set_font()
        if self.kind.is_drawn and self._form is self.picture and not self.part.is_image:
            self._shown[0] += 1
            self._draw()

    def _let_go_of_file(self) -> None:
        self._shown[0] += 1
        if self._opened:
            self._opened.close()
        self._opened = None

    def _draw(self) -> None:
        sketch = Sketch.of(self.kind, self.part.text, self._theme, "page", _DIAGRAM_SCALE, _DIAGRAM_ROOM)
        self.picture.awaiting = tr("Drawing…")
        self._run(partial(_draw, sketch, self._staleness()), self._on_diagram)

    def _on_diagram(self, drawn: tuple[Diagram, QImage]) -> None:
        diagram, reduced = drawn
        if diagram.problem:
            self._fall_back(diagram.problem)
            return
        self._diagram = diagram
        size = (diagram.size * _DIAGRAM_ENLARGED * self._theme.zoom).toSize().expandedTo(QSize(1, 1))
        self.picture.show_picture(Decoded(size, diagram.image, reduced))

    def _on_picture(self, decoded: Decoded) -> None:
        self.picture.show_picture(decoded)
        self.copy_button.setEnabled(True)
        self._add_fact(f"{decoded.size.width()} × {decoded.size.height()}")

    def _on_rows(self, passage: Citation, rows: Delimited | None) -> None:
        if not rows:
            self._fall_back(tr("This can't be shown as a table, so here is its text."))
            return
        marked = range(rows.row_at(passage.start), rows.row_at(passage.end - 1) + 1)
        self.table.show_rows(rows, marked if passage.end > passage.start else range(0))
        self._add_fact(tr("Rows: {count}", count=number(len(rows) - 1)))

    def _on_pages(self, opened: OpenedDocument, passage: Citation, sizes: list[tuple[float, float]]) -> None:
        self.page_box.setMaximum(max(len(sizes), 1))
        self.page_box.setSuffix(" " + tr("of {pages}", pages=number(len(sizes))))
        self.pages.show_pages(sizes, opened.draw)
        self._show_face()
        is_marked = passage.end > passage.start
        self.pages.go_to(passage.page or (self.part.page_at(passage.start) if is_marked else None) or 1, is_marked)
        self._show_page_number(self.pages.page)

    def _show_page_number(self, page: int) -> None:
        with QSignalBlocker(self.page_box):
            self.page_box.setValue(page)

    def _on_sheets(self, passage: Citation, sheets: list[Sheet]) -> None:
        part, self._sheets = self.part, sheets
        is_marked = passage.end > passage.start
        place = (passage.page or (part.page_at(passage.start) if is_marked else None) or 1) - 1
        self.sheet_box.addItems([sheet.name for sheet in sheets])
        if place < len(sheets):
            self.sheet_box.setCurrentIndex(place)
        if is_marked and place < min(len(sheets), len(part.pages)):
            # A sheet's text is a line for its name, and then one for each row.
            first, last = (part.text.count("\n", part.pages[place], at) - 1 for at in (passage.start, passage.end - 1))
            self._show_sheet(place, range(max(first, 0), last + 1))
            self.faces.setCurrentIndex(int(first >= len(sheets[place].rows)))
        self._show_face()

    def _show_sheet(self, place: int, marked: range = range(0)) -> None:
        if not 0 <= place < len(self._sheets):
            return
        _, rows, count = self._sheets[place]
        self.table.show_rows(Listed(rows), marked)
        rest = ""
        if count > len(rows):
            rest = plural(
                "The first {shown} of {count} row is shown. Text has them all.",
                "The first {shown} of {count} rows are shown. Text has them all.",
                count,
                shown=number(len(rows)),
            )
        empty = "" if rows else tr("This sheet has no cells.")
        self.note.show_text(" ".join(filter(None, [rest, empty, self._note_on(self.part)])))

    def _add_fact(self, fact: str) -> None:
        self.about.show_text(" · ".join(filter(None, [self.about.text(), fact])))

    def _zoom(self, steps: int) -> None:
        if isinstance(self._form, Zooming):
            self._form.zoom_by(steps)

    def _bytes_of(self, owner: str, part: Part) -> bytes:
        if not part.blob:
            return part.text.encode()
        return self._engine.chats.read_attachment(owner, part.blob)

    def _copy(self) -> None:
        if self._content.currentWidget() is not self.picture or not self.picture.decoded:
            QGuiApplication.clipboard().setText(self.part.text)
            self._notices.toast(tr("Copied"))
        elif self._diagram:
            self._copy_picture(self._diagram.image)
        else:
            self._bridge.run(partial(self._original, self.owner, self.part), self._copy_picture, owner=self)

    def _original(self, owner: str, part: Part) -> QImage:
        from chatdesk.engine.pictures import upright

        return to_qt(upright(self._bytes_of(owner, part)))

    def _copy_picture(self, image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        self._notices.toast(tr("Copied"))

    def _choose_path(self) -> None:
        if self.made is None:
            name = PureWindowsPath(self.part.name).name or tr("attachment")  # An imported name can be any path.
            self._copies.choose_path(name, self.save_to)
        else:
            as_picture = self.kind is Kind.MERMAID and self._diagram is not None and self.faces.currentIndex() == 0
            self._copies.choose_path_for(self.made, self.save_to, "png" if as_picture else "")

    def _open_part_of_document(self, made: Made) -> None:
        self.show_made(self.owner, made._replace(message=self.made.message if self.made else ""))


def _draw(sketch: Sketch, is_unwanted: Callable[[], bool]) -> tuple[Diagram, QImage]:
    diagram = sketch.draw(is_unwanted)
    return diagram, reduce(diagram.image)


def _rows_of(text: str, give_way: Callable[[], object]) -> Delimited | None:
    try:
        return Delimited(text, give_way)
    except csv.Error:
        return None
