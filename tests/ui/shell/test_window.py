"""Panels, menus, shortcuts and files given to the window."""

from collections import Counter
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAccessible, QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QComboBox, QLineEdit, QTextEdit, QWidget

from chatdesk.ui.state.registries import Action, ChatAction, FileHandler, SendCheck


def menu_items(desk, name):
    menu = desk.window.menus[name]
    menu.aboutToShow.emit()
    return {item.text().split("\t")[0]: item for item in menu.actions() if not item.isSeparator()}


def visible_panels(desk):
    QApplication.processEvents()
    return desk.panels.sidebar.isVisible(), desk.panels.preview.isVisible()


def test_on_macos_about_is_in_its_menu_before_that_is_opened(desk, monkeypatch):
    """The system moves it to the application's menu, whose opening fills nothing."""
    for module in ("startup.window", "shell.commands"):
        monkeypatch.setattr(f"chatdesk.ui.{module}.sys", SimpleNamespace(platform="darwin"))
    desk.relaunch()
    assert QAction.MenuRole.AboutRole in [item.menuRole() for item in desk.window.menus["help"].actions()]


def test_panels_fold_in_a_narrow_window_and_come_back(desk):
    assert (desk.panels.sidebar.width(), desk.panels.preview.width()) == (260, 300)
    for width, shown in ((900, (True, False)), (500, (False, False)), (1280, (True, True))):
        desk.window.resize(width, 600)
        assert visible_panels(desk) == shown
        assert desk.window.width() == width
    assert (desk.panels.sidebar.width(), desk.panels.preview.width()) == (260, 300)


def test_a_folded_panel_can_be_called_out_at_any_width(desk):
    desk.window.resize(500, 600)
    desk.press("Ctrl+I")
    assert visible_panels(desk) == (False, True)
    desk.click("Show or hide the sidebar")
    assert visible_panels(desk) == (True, False)
    assert desk.window.width() == 500
    assert desk.pane.width() >= 420
    desk.press("Ctrl+N")
    assert visible_panels(desk) == (False, False)


def test_every_menu_fits_under_the_menu_bar_of_a_screen_600_pixels_high(desk):
    desk.send("Hello")
    for name, menu in desk.window.menus.items():
        menu_items(desk, name)
        assert menu.sizeHint().height() <= 540, name


def test_the_menus_show_fewer_items_than_the_48_of_release_1_and_fold_the_rest(desk):
    desk.send("Hello")
    assert sum(len(menu_items(desk, name)) for name in desk.window.menus) < 48
    items = menu_items(desk, "file")
    assert list(items)[-4:] == ["More", "Settings…", "Lock", "Quit"]
    assert "Check for damage…" in [item.text() for item in items["More"].menu().actions()]


def test_the_palette_is_as_tall_as_what_it_found(desk):
    desk.press("Ctrl+Shift+P")
    palette = desk.focused().parentWidget()
    whole = palette.height()
    desk.type("zoom")
    desk.settle()
    assert palette.results.count() == 2 and palette.results.verticalScrollBar().maximum() == 0
    assert palette.height() < whole / 2


def test_a_dragged_width_is_kept(desk):
    desk.panels.moveSplitter(320, 1)
    desk.window.resize(1200, 700)
    visible_panels(desk)
    assert desk.panels.sidebar.width() == 320


def test_one_action_reaches_its_menu_keys_palette_and_sheet(desk):
    runs, allowed = [], [True]
    desk.workspace.actions.add(
        Action("test", "Salt & pepper", lambda: runs.append(1), menu="view", keys=("F8",), enabled=lambda: allowed[0])
    )
    menu_items(desk, "view")["Salt && pepper"].trigger()
    desk.press("F8")
    desk.press("Ctrl+Shift+P")
    desk.type("PEPPER salt")
    desk.press("Return")
    assert len(runs) == 3
    assert desk.focused() is desk.editor
    allowed[0] = False
    desk.press("F8")
    assert len(runs) == 3
    assert not menu_items(desk, "view")["Salt && pepper"].isEnabled()
    desk.press("Ctrl+/")
    assert {"Salt & pepper", "F8", "New chat"} <= set(desk.labels(desk.dialog()))


def test_a_chat_action_is_offered_for_the_open_chat_once_it_is_saved(desk):
    given = []
    desk.workspace.chat_actions.add(ChatAction("test", "Frame it", given.extend, keys=("F8",)))
    desk.press("F8")
    assert "Frame it" not in menu_items(desk, "chat")
    chat = desk.send("Hello")
    desk.press("F8")
    menu_items(desk, "chat")["Frame it"].trigger()
    desk.click("Chat menu", desk.pane.header)
    menu = QApplication.activePopupWidget()
    next(item for item in menu.actions() if item.text().startswith("Frame it")).trigger()
    menu.close()
    assert [card.id for card in given] == [chat] * 3


def test_the_palette_says_when_nothing_matches(desk):
    desk.press("Ctrl+Shift+P")
    desk.type("zzzz")
    desk.press("Return")
    assert "No command or chat has those words." in desk.labels()


def test_the_palette_finds_chats_and_other_words_for_a_command(desk):
    chat = desk.send("Sourdough schedule")
    desk.press("Ctrl+N")
    for typed, has_happened in (
        ("sched sour", lambda: desk.open_chat.chat_id == chat and desk.open_chat.card),
        ("archive the", lambda: desk.workspace.vault.catalogue.cards[chat].put_away),
        ("preferences", desk.dialogs),
    ):
        desk.press("Ctrl+Shift+P")
        desk.type(typed)
        desk.press("Return")
        desk.wait(has_happened)


@pytest.mark.parametrize("typed", ["add a connection", "api key"])
def test_the_palette_leads_to_the_connections(desk, typed):
    desk.press("Ctrl+Shift+P")
    desk.type(typed)
    desk.press("Return")
    assert "Connections" in desk.labels(desk.dialog())


def test_copy_in_the_menu_copies_what_is_selected_in_the_messages(desk):
    desk.send("Hello")
    desk.press("Alt+Up")
    assert not menu_items(desk, "edit")["Copy"].isEnabled()
    desk.press("Ctrl+A")
    QApplication.clipboard().clear()
    items = menu_items(desk, "edit")
    assert items["Copy"].isEnabled() and not items["Cut"].isEnabled()
    items["Copy"].trigger()
    desk.wait(lambda: QApplication.clipboard().text() == "You said: Hello")


def test_the_palette_gives_the_keyboard_back_when_a_menu_interrupts_it(desk):
    desk.send("Hello")
    desk.press("Ctrl+Shift+P")
    desk.click("Chat menu", desk.pane.header)
    QApplication.activePopupWidget().close()
    assert "Type a command or a chat's title" not in [
        line.placeholderText() for line in desk.window.findChildren(QLineEdit) if line.isVisible()
    ]
    assert desk.window.focusWidget() is desk.editor


def test_no_two_actions_share_keys(desk):
    actions = [*desk.workspace.actions, *[action for action in desk.workspace.chat_actions if not action.in_trash]]
    uses = Counter(QKeySequence(keys).toString() for action in actions for keys in action.keys)
    assert [keys for keys, count in uses.items() if count > 1 or not keys] == []


def test_every_control_has_an_accessible_name(desk):
    desk.send("Hello")
    desk.workspace.open_settings()
    settings = desk.dialog()
    for page in range(settings.page_list.count()):
        settings.page_list.setCurrentRow(page)
    kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QTextEdit)
    controls = [widget for widget in desk.window.findChildren(QWidget) if isinstance(widget, kinds)]
    # Qt's own helpers, such as a combo box's list, take no focus from the Tab key or sit inside another control.
    own = [each for each in controls if each.focusPolicy().value & 1 and not each.window().windowType().value & 8]
    own = [
        each for each in own if not each.parent().inherits("QAbstractSpinBox") and not isinstance(each.parent(), kinds)
    ]
    assert len(own) > 15
    name = QAccessible.Text.Name
    nameless = [each for each in own if not QAccessible.queryAccessibleInterface(each).text(name)]
    assert [f"{type(each).__name__} in {type(each.parent()).__name__}" for each in nameless] == []


def test_tab_moves_in_reading_order_and_back(desk):
    desk.send("Hello")
    desk.type("x")
    regions = [
        desk.composer,
        desk.panels.preview,
        desk.panels.sidebar,
        desk.pane.header,
        desk.transcript,
        desk.composer,
    ]
    visited, names = [desk.composer], []
    for _ in range(60):
        desk.press("Tab")
        names.append(desk.focused().accessibleName())
        visited += [each for each in regions[:-1] if each.isAncestorOf(desk.focused()) and each is not visited[-1]]
        if desk.focused() is desk.editor:
            break
    assert visited == regions
    assert names.index("Attach files") < names.index("Send") < names.index("Show or hide the preview")
    desk.press("Tab")
    desk.press("Shift+Tab")
    assert desk.focused() is desk.editor


def test_f6_visits_each_pane_and_returns(desk):
    desk.send("Hello")
    places = [desk.panels.preview, desk.panels.sidebar, desk.transcript, desk.composer]
    for place in places:
        desk.press("F6")
        assert place.isAncestorOf(desk.focused())


def test_ctrl_z_in_the_composer_undoes_a_change_only_while_its_toast_shows(desk):
    undone = []
    desk.notices.toast("Deleted", undo=lambda: undone.append("fresh"))
    desk.press("Ctrl+Z")
    desk.notices.toast("Deleted", undo=lambda: undone.append("stale"))
    desk.notices.toast_widget.hide()
    desk.press("Ctrl+Z")
    assert undone == ["fresh"]
    menu_items(desk, "edit")["Undo"].trigger()
    assert undone == ["fresh", "stale"]


def test_files_go_to_the_feature_that_wants_them_and_the_rest_are_attached(desk, tmp_path):
    opened = []
    desk.workspace.file_handlers.add(FileHandler("test", lambda path: path.suffix == ".mine", opened.extend, order=0))
    mine, other = tmp_path / "a.mine", tmp_path / "b.txt"
    other.write_text("words")
    desk.window.come_forward([mine, other])
    desk.wait(lambda: [chip.part.name for chip in desk.composer.chips.chips if chip.part] == ["b.txt"])
    assert opened == [mine]


def test_a_check_holds_the_message_in_the_composer_until_it_agrees(desk, scripted_server):
    waiting = []
    desk.workspace.send_checks.add(SendCheck("test", lambda outgoing, proceed: waiting.append(proceed), order=9999))
    desk.send("Hello", wait=False)
    desk.press("Return")
    desk.wait(lambda: len(waiting) == 2)
    assert desk.editor.text() == "Hello"
    for proceed in waiting:
        proceed()
    desk.wait(lambda: len(desk.texts()) == 2 and not desk.workspace.engine.turns.busy())
    assert len(scripted_server.chats) == 1


def test_no_part_of_the_window_shows_up_as_a_window_of_its_own(launch, scripted_server, qapp):
    strays = []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and isinstance(watched, QWidget) and watched.parent() is None:
                strays.append(type(watched).__name__)
            return False

    qapp.installEventFilter(watcher := Watcher())
    try:
        desk = launch(scripted_server.install)
        desk.send("Hello")
        for tab in ("context", "overview"):
            desk.open_chat.show_panel(tab)
        desk.sidebar.search_field.setText("Hello")
        desk.workspace.open_settings()
        for page in range(desk.dialog().page_list.count()):
            desk.dialog().page_list.setCurrentRow(page)
    finally:
        qapp.removeEventFilter(watcher)
    assert strays == ["MainWindow"]
