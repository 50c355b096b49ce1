"""Where things stand around the chat: nothing on its words, and the composer of an empty one in the middle."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu, QScrollArea

from chatdesk.session import fields
from chatdesk.session.library import Notebook
from chatdesk.ui.state.registries import MessageTarget
from tests.support.vaults import add_turns


def box(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def names(section):
    return [button.accessibleName() for button in section.findChildren(QAbstractButton) if button.isVisible()]


@pytest.mark.parametrize("width", [1280, 480])
def test_the_toast_and_the_jump_button_cover_no_words_and_move_none(desk, width):
    add_turns(desk.vault, "long", *["Some words.\n\n" * 9] * 8)
    desk.window.resize(width, 700)
    desk.open("long")
    desk.settle()
    words, toast, jump = box(desk.transcript), desk.notices.toast_widget, desk.pane.gap.jump
    assert not jump.isVisible()
    desk.transcript.scroll_pages(-1)
    desk.notices.toast("Moved to the trash", undo=lambda: None)
    desk.settle()
    assert box(desk.transcript) == words and jump.isVisible()
    for text in ("Moved to the trash", "A long sentence that needs several lines. " * 5, "/" + "x" * 500):
        desk.notices.toast(text)
        desk.settle()
        assert box(desk.transcript).bottom() < box(toast).top() < box(toast).bottom() < box(desk.composer).top()
        assert box(toast).right() < box(jump).left() and box(jump).top() > box(desk.transcript).bottom()
        assert toast.label.height() >= toast.label.heightForWidth(toast.label.width())
        assert desk.window.width() == width
    desk.click("Jump to latest")
    assert desk.transcript.place() is None and not jump.isVisible()


def test_an_empty_chat_has_its_composer_in_the_middle_above_what_is_recent(desk):
    desk.vault.call(lambda store: store.library.put(Notebook(id="a", name="Attic"), Notebook(id="t", name="Thesis")))
    for name in ("Older", "Hidden", "Newer"):
        add_turns(desk.vault, name, name, "Yes")
    edits = {"Hidden": fields.PUT_AWAY.to(True), "Newer": fields.NOTEBOOK.to("t")}
    desk.vault.call(lambda store: [store.sessions.commit(chat, [edit]) for chat, edit in edits.items()])
    recents = desk.pane.recents
    desk.wait(lambda: names(recents.chats) == ["Newer", "Older"] and names(recents.notebooks) == ["Thesis", "Attic"])
    assert abs(box(desk.composer).center().y() - box(desk.pane).center().y()) < desk.pane.height() / 8
    desk.click("Older", recents)
    desk.wait(lambda: desk.texts() == ["Older", "Yes"] and not recents.isVisible())
    desk.open_chat.new_chat()
    desk.wait(recents.isVisible)
    desk.send("Hello")
    assert box(desk.pane).bottom() - box(desk.composer).bottom() < 24 and desk.editor.hasFocus()
    desk.open_chat.new_chat()
    desk.click("Thesis", recents)
    desk.wait(lambda: desk.open_chat.session.get(fields.NOTEBOOK) == "t")


def test_turns_are_evenly_spaced_whatever_they_begin_with(desk):
    add_turns(desk.vault, "mixed", "Words", "# Heading", "```\ncode\n```", "| a |\n|-|\n| 1 |", "More", "- item")
    desk.window.resize(1280, 1100)
    desk.open("mixed")
    desk.wait(lambda: len(desk.transcript.canvas.widgets()) == 6)
    pairs = pairwise(widget.placed for widget in desk.transcript.canvas.widgets())
    assert len({after[0].y + after[0].piece.gap - before[-1].y for before, after in pairs}) == 1


def test_a_menu_and_its_submenu_have_round_corners(desk):
    desk.send("Hello")
    desk.click("Chat menu")
    menu = QApplication.activePopupWidget()
    submenu = menu.findChild(QMenu)
    submenu.popup(QPoint())
    for popup in (submenu, menu):
        assert popup.mask().contains(popup.rect().center()) and not popup.mask().contains(QPoint())
        popup.close()


def test_settings_fits_a_narrow_window(desk):
    desk.window.resize(480, 700)
    for page in ("general", "models", "tools", "security", "data", "sync"):
        desk.workspace.open_settings(page)
        desk.dialog().resize(100, 100)
        desk.settle()
        (shown,) = [area for area in desk.dialog().findChildren(QScrollArea) if area.isVisible()]
        assert desk.dialog().width() == 480 and shown.horizontalScrollBar().maximum() == 0, page


def test_the_picker_of_the_last_reply_stays_in_the_window(desk):
    add_turns(desk.vault, "long", *["Some words.\n\n" * 9] * 4)
    desk.window.setGeometry(0, 0, 700, 500)
    desk.open("long")
    desk.settle()
    session = desk.open_chat.session
    desk.workspace.message_actions["message.retry_with"].run(MessageTarget(session, session.messages[-1]))
    picker = QApplication.activePopupWidget()
    assert desk.window.geometry().contains(picker.geometry())
    picker.close()


def test_the_jump_button_stays_round_when_zoomed(desk):
    desk.theme.set_zoom(1.5)
    picture = desk.pane.gap.jump.grab().toImage()
    assert picture.pixel(0, 0) != picture.pixel(picture.width() // 2, 0)
