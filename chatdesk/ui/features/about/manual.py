"""The manual, read from the pages that come with the program."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextBlock, QTextCursor, QTextDocument, QTextFormat, QTextTable
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from chatdesk.resources import manual_folder
from chatdesk.translation import tr
from chatdesk.ui.transcript.content.links import open_link
from chatdesk.ui.widgets.buttons import add_clear_button
from chatdesk.ui.widgets.layout import column, row
from chatdesk.ui.widgets.theme import Theme

# The others are for those who work on chatdesk, and are reached by links.
LISTED = (
    "using",
    "models",
    "documents",
    "finding",
    "long-chats",
    "tools",
    "import-export",
    "security",
    "sync",
    "scripting",
    "troubleshooting",
    "install",
)
_PAGE = Qt.ItemDataRole.UserRole
_LINK_TO_SOURCE = re.compile(r"\[([^\]\n]+)\]\(\.\./[^)\n]*\)")  # An installation has only the manual.


class Manual(QWidget):
    """A window of its own, so that it can stay open beside the chat."""

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Manual"))
        self._theme = theme
        self._pages = {path.stem: path.read_text("utf-8") for path in manual_folder().glob("*.md")}
        self.page = ""
        self.query = QLineEdit(placeholderText=tr("Find in the manual"))
        add_clear_button(self.query)
        self.query.setAccessibleName(self.query.placeholderText())
        self.contents = QListWidget()
        self.contents.setAccessibleName(tr("Pages"))
        self.contents.setProperty("bare", True)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for name in LISTED:
            QListWidgetItem(self._pages[name].partition("\n")[0].lstrip("# "), self.contents).setData(_PAGE, name)
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName(tr("Manual"))
        for widget in (self.query, self.contents):
            widget.setFixedWidth(theme.px(230))
        row(column(self.query, self.contents), self.text, spacing=12, margins=12, on=self)
        self.resize(QSize(theme.px(960), theme.px(700)).boundedTo(self.screen().availableSize() * 0.92))
        self.contents.currentItemChanged.connect(lambda item: self._turn_to(item.data(_PAGE) if item else self.page))
        self.text.anchorClicked.connect(self.follow)
        self.query.textChanged.connect(self._narrow)
        self.query.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Cancel, self, self.close)
        theme.changed.connect(self._draw)
        self.contents.setCurrentRow(0)

    def follow(self, link: QUrl) -> None:
        if not link.isRelative():
            open_link(link.toString())
            return
        name = link.path().removesuffix(".md") or self.page
        if name in self._pages:
            self.contents.setCurrentRow(LISTED.index(name) if name in LISTED else -1)
            self._turn_to(name)
            for block in self._blocks():
                if block.blockFormat().headingLevel() and _anchor(block.text()) == link.fragment():
                    top = self.text.document().documentLayout().blockBoundingRect(block).top()
                    self.text.verticalScrollBar().setValue(round(top))

    def _turn_to(self, name: str) -> None:
        if name != self.page:
            self.page = name
            self._draw()
            self._find_next()

    def _draw(self) -> None:
        document, px = self.text.document(), self._theme.px
        source = _LINK_TO_SOURCE.sub(r"\1", self._pages[self.page])
        features = QTextDocument.MarkdownFeature
        document.setMarkdown(source, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        document.setDocumentMargin(px(16))
        for block in self._blocks():
            cursor, shape = QTextCursor(block), block.blockFormat()
            if shape.hasProperty(QTextFormat.Property.BlockCodeLanguage):
                shape.setBackground(self._theme.colour("raised"))
                shape.setNonBreakableLines(False)
            elif not cursor.currentTable():
                shape.setTopMargin(px(20 if shape.headingLevel() else 8))
            cursor.setBlockFormat(shape)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                grid = table.format()
                grid.setCellPadding(px(5))
                grid.setTopMargin(px(8))
                grid.setBorder(1)
                grid.setBorderCollapse(True)
                grid.setBorderBrush(self._theme.colour("divider"))
                table.setFormat(grid)
        self.text.moveCursor(QTextCursor.MoveOperation.Start)

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.text.document()
        return map(document.findBlockByNumber, range(document.blockCount()))

    def _narrow(self, typed: str) -> None:
        """To the pages that have those words."""
        having = [name for name in LISTED if typed.casefold() in " ".join(self._pages[name].casefold().split())]
        for place, name in enumerate(LISTED):
            self.contents.setRowHidden(place, name not in having)
        if having and self.page not in having:
            self.contents.setCurrentRow(LISTED.index(having[0]))
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if (typed := self.query.text()) and not self.text.find(typed):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(typed)


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
