"""The snippet that sets an agent up, and the list of what agents read."""

import json

from PySide6.QtCore import QDateTime, QLocale, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QWidget

from chatdesk.engine.agents import FOUND, LISTED, MEMORIES, READ, Read, server_entry
from chatdesk.engine.engine import Engine
from chatdesk.engine.notebooks import by_name
from chatdesk.session.session import shown_title
from chatdesk.translation import tr
from chatdesk.ui.widgets.bridge import Bridge
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.combo_box import ComboBox
from chatdesk.ui.widgets.labels import Label
from chatdesk.ui.widgets.layout import column, form, row
from chatdesk.ui.widgets.report_box import TextBox

_REFRESH_MS = 2000


class AgentsSection(QWidget):
    def __init__(self, engine: Engine, bridge: Bridge) -> None:
        super().__init__()
        self._engine, self._bridge = engine, bridge
        self._shown = ""
        self.reach = ComboBox()
        self.reach.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.reach.setMinimumContentsLength(20)
        self.reach.addItem(tr("Only what agents wrote"), [])
        for notebook in by_name(engine.library.snapshot):
            self.reach.addItem(tr("Also the chats in “{name}”", name=notebook.name), ["--read", notebook.name])
        self.reach.addItem(tr("Also all my chats"), ["--read-all"])
        self.reach.currentIndexChanged.connect(self._show_snippet)
        self.snippet = TextBox(tr("Snippet for an agent's settings"), "", 10)
        self._copy = Button("", self._copy_snippet)
        self.reads = TextBox(tr("What agents read"), "", 10)
        self.reads.setLineWrapMode(TextBox.LineWrapMode.WidgetWidth)
        self.reads.setFont(self.font())
        self.reads.setPlaceholderText(tr("No agent has read anything on this computer."))
        about = tr(
            "A coding agent can keep its thoughts and memories here, encrypted, in a notebook that you can read. "
            "Paste this snippet into its MCP settings."
        )
        note = tr(
            "The choice above changes only the snippet. An agent may send what it reads to its own model. "
            "If chatdesk asks for your passphrase, the agent needs it too, as CHATDESK_PASSPHRASE under “env”."
        )
        choice = form((tr("The agent may read"), self.reach))
        choice.setRowWrapPolicy(choice.RowWrapPolicy.WrapLongRows)
        column(
            Label(about, "muted", wrap=True),
            choice,
            self.snippet,
            row(self._copy, None),
            Label(note, "caption", wrap=True),
            8,
            Label(tr("What agents read"), "strong"),
            self.reads,
            on=self,
        )
        for box in (self.snippet, self.reads):
            box.setMaximumHeight(box.minimumHeight())
        self._timer = QTimer(self, interval=_REFRESH_MS, singleShot=True)  # Other processes keep the record.
        self._timer.timeout.connect(lambda: self._read() if self.isVisible() else self._timer.start())
        self._show_snippet()
        self._read()

    def _show_snippet(self) -> None:
        entry = server_entry()
        entry["args"] += self.reach.currentData()
        lines = (f"    {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())
        self.snippet.setPlainText('{"mcpServers": {\n  "chatdesk": {\n' + ",\n".join(lines) + "\n  }\n}}")
        self._copy.set_text(tr("Copy snippet"))

    def _copy_snippet(self) -> None:
        QGuiApplication.clipboard().setText(self.snippet.toPlainText())
        self._copy.set_text(tr("Copied"))

    def _read(self) -> None:
        self._bridge.watch(self._engine.agents.reads(), self._show_reads, owner=self)

    def _show_reads(self, reads: list[Read]) -> None:
        sentences = {
            LISTED: tr("{time}: {agent} saw “{title}” in a list"),
            FOUND: tr("{time}: {agent} found passages of “{title}”"),
            READ: tr("{time}: {agent} read “{title}”"),
            MEMORIES: tr("{time}: {agent} read memories from “{title}”"),
        }
        lines = (
            sentences.get(read.how, sentences[READ]).format(
                time=QLocale().toString(QDateTime.fromSecsSinceEpoch(int(read.at)), QLocale.FormatType.ShortFormat),
                agent=read.agent,
                title=shown_title(read.title) or read.chat_id,
            )
            for read in reads
        )
        if (text := "\n".join(lines)) != self._shown:
            bar, self._shown = self.reads.verticalScrollBar(), text
            place = bar.value()
            self.reads.setPlainText(text)
            bar.setValue(place)
        self._timer.start()
