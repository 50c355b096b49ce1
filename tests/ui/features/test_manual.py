from PySide6.QtCore import QUrl

from chatdesk.ui.features.about.manual import Manual


def test_help_opens_the_manual_whose_links_and_search_work(desk):
    desk.press("F1")
    manual = desk.window.findChild(Manual)
    assert manual.isVisible() and "Shift+Enter" in manual.text.toPlainText()
    manual.follow(QUrl("security.md#when-you-are-locked-out"))
    assert manual.text.cursorForPosition(manual.text.rect().topLeft()).block().text() == "When you are locked out"
    manual.query.setText("syncthing")
    assert manual.text.textCursor().selectedText() == "Syncthing"
    assert manual.contents.isRowHidden(0)
    manual.activateWindow()
    desk.wait(manual.isActiveWindow)
    desk.press("Esc")
    desk.wait(lambda: not desk.window.findChild(Manual))


def test_the_manual_opens_for_someone_who_is_locked_out(desk):
    desk.press("Ctrl+Shift+L")
    desk.wait(lambda: "Your chats are locked" in desk.labels())
    assert desk.window.menus["help"].menuAction().isEnabled()
    desk.press("F1")
    assert desk.window.findChild(Manual).isVisible()


def test_the_manual_has_room_for_its_text_beside_a_narrow_window(desk):
    desk.window.resize(520, 700)
    desk.press("F1")
    manual = desk.window.findChild(Manual)
    assert manual.text.width() > 1.5 * manual.contents.width()
