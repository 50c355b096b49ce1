"""The clipboard gets text for editors and terminals, and beside it HTML for mail, word processors and spreadsheets."""

from collections.abc import Iterable

from PySide6.QtGui import QGuiApplication

from chatdesk.markup.blocks import Block
from chatdesk.markup.markdown import parse
from chatdesk.markup.prompts import prompt_blocks
from chatdesk.session.events import USER, Message
from chatdesk.ui.transcript.surface.canvas import Canvas
from chatdesk.ui.transcript.surface.selection import Selection
from chatdesk.ui.widgets.clipboard import LONGEST_FORMATTED, new_content


def copy_text(text: str) -> None:
    if text:
        QGuiApplication.clipboard().setText(text)


def copy_markdown(text: str) -> None:
    _copy(text, parse(text.replace("\r\n", "\n"), whole=True) if len(text) <= LONGEST_FORMATTED else ())


def copy_message(message: Message) -> None:
    if message.role == USER:
        _copy(message.text, prompt_blocks(message.text))
    else:
        copy_markdown(message.text)


def copy_messages(messages: list[Message], *, formatted: bool) -> None:
    from chatdesk.engine.exchange import messages_as_markdown

    (copy_markdown if formatted else copy_text)(messages_as_markdown(messages) if messages else "")


def copy_selected_text(selection: Selection) -> None:
    _copy(selection.text(), selection.blocks())


def copy_selection(canvas: Canvas) -> None:
    """Selected text, a run of messages, or else the current message."""
    if canvas.selection.run():
        copy_messages(canvas.selection.messages(), formatted=True)
    elif not canvas.selection.is_empty:
        copy_selected_text(canvas.selection)
    elif message := canvas.rows.conversation.message(canvas.current):
        copy_message(message)


def _copy(text: str, blocks: Iterable[Block]) -> None:
    from chatdesk.markup.html import as_html, for_pasting

    if not text:
        return
    content = new_content(text)
    if len(text) <= LONGEST_FORMATTED:
        # Someone who copies a single line has seen all of it, and may well want it as a formula.
        page = for_pasting(blocks) if "\n" in text.strip() else as_html(blocks)
        content.setHtml(f'<meta charset="utf-8">{page}')
    QGuiApplication.clipboard().setMimeData(content)
