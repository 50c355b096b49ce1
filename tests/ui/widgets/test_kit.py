import gc
import threading
import weakref
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QObject, QSettings, Qt
from PySide6.QtGui import QColor, QGuiApplication, QImage
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QTreeView, QWidget

from chatdesk.errors import CancelledByUserError, ChatdeskError
from chatdesk.jobs import Progress
from chatdesk.resources import resource_path
from chatdesk.ui.shared.progress import run_with_progress
from chatdesk.ui.widgets import buttons
from chatdesk.ui.widgets.bridge import Bridge, error_text
from chatdesk.ui.widgets.colours import DARK, LIGHT
from chatdesk.ui.widgets.dialogs import Dialog, ask_text, confirm
from chatdesk.ui.widgets.file_dialogs import choose_files
from chatdesk.ui.widgets.icons import render_icon
from chatdesk.ui.widgets.labels import ElidedLabel, Label, menu_text, plain_tooltip
from chatdesk.ui.widgets.theme import ZOOMS, Theme

MARKUP = '<img src="x.png"><b>R&D</b>'


@pytest.fixture
def bridge(qapp):
    bridge = Bridge()
    yield bridge
    bridge.close()


@pytest.fixture
def parent(qtbot, theme):
    widget = QWidget()
    qtbot.addWidget(widget)
    widget.show()
    return widget


def contrast(one, other):
    def luminance(name):
        channels = QColor(name).getRgbF()[:3]
        linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted([luminance(one), luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colours", [LIGHT._asdict(), DARK._asdict()], ids=["light", "dark"])
def test_text_is_legible_on_every_background(colours):
    grounds = (
        "page",
        "sidebar",
        "raised",
        "code",
        "pressed",
        "selection",
        "popup",
        "accent_soft",
        "danger_soft",
        "warning_soft",
    )
    pairs = [(ink, ground) for ink in ("text", "muted", "accent", "danger", "warning", "success") for ground in grounds]
    pairs += [("on_accent", "accent"), ("on_accent", "accent_hover"), ("text", "selection"), ("text", "highlight")]
    assert [pair for pair in pairs if contrast(*map(colours.get, pair)) < 4.5] == []


def test_every_icon_draws_at_the_screens_density(qapp):
    paths = list(resource_path("icons").glob("*.svg"))
    assert len(paths) > 50
    for path in paths:
        image = render_icon(path.stem, "#ff0000", 16, 2.0).toImage().convertToFormat(QImage.Format.Format_Alpha8)
        assert image.width() == 32 and any(image.constBits()), path.name


def test_the_system_scheme_is_followed_unless_the_user_chose(theme, monkeypatch):
    hints = QGuiApplication.styleHints()
    theme.set_mode("system")
    monkeypatch.setattr(type(hints), "colorScheme", lambda _: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme.is_dark
    theme.set_mode("light")
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert not theme.is_dark


def test_zoom_scales_labels_and_stops_at_its_ends(theme, parent):
    label = Label("Title", "title", parent=parent)
    label.show()
    before = label.font().pixelSize()
    theme.step_zoom(99)
    assert (theme.zoom, label.font().pixelSize()) == (ZOOMS[-1], 2 * before)
    assert Theme(zoom=float("nan")).zoom in ZOOMS


def test_outside_text_stays_text(theme):
    assert Label(MARKUP).sizeHint().width() >= Label().fontMetrics().horizontalAdvance(MARKUP)
    for text in (MARKUP, "a &lt; b", "<!DOCTYPE html><p>a", "<?xml?><p>a", "< b >a", "<html>", "<!-- --><b>a"):
        assert not GuiQt.mightBeRichText(plain_tooltip(text))
        assert plain_tooltip(text).replace("\u2060", "").split() == text.split()
    assert plain_tooltip("one\n\n" + "word " * 20 + "x" * 80).split("\n") == [
        *("one", "", " ".join(["word"] * 14), " ".join(["word"] * 6), "x" * 70, "x" * 10)
    ]
    assert menu_text("R&D\tplan\n") == "R&&D plan"


def test_a_button_does_not_stay_lit_once_its_menu_has_the_pointer(theme, parent, monkeypatch):
    # Off screen a real menu tells the button that the pointer has left, which is what X11 fails to do.
    monkeypatch.setattr(buttons, "QApplication", SimpleNamespace(activePopupWidget=lambda: parent))
    button = buttons.IconButton(theme, "more", "More", parent=parent)
    button.show()
    button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    assert not button.underMouse()


def test_a_long_title_never_widens_its_place(theme):
    assert ElidedLabel("word " * 100_000).minimumSizeHint().width() < 30


def test_results_arrive_on_the_gui_thread_and_never_for_a_deleted_owner(bridge, qtbot):
    owner, seen, late = QObject(), [], Future()
    bridge.watch(late, seen.append, owner=owner)
    owner.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    late.set_result("too late")
    bridge.run(threading.current_thread, lambda worker: seen.append((worker, threading.current_thread())))
    qtbot.waitUntil(lambda: bool(seen))
    ((worker, receiver),) = seen
    assert receiver is threading.main_thread() is not worker


def test_an_unhandled_failure_is_reported_and_a_cancellation_is_not(bridge, qtbot):
    failures = []
    bridge.failed.connect(failures.append)
    for error in (CancelledByUserError(), ChatdeskError("Broken")):
        bridge.watch(Future()).set_exception(error)
    qtbot.waitUntil(lambda: bool(failures))
    assert list(map(str, failures)) == ["Broken"]


def test_a_delivered_result_is_freed_without_a_collection(bridge):
    freed = []
    future, result = bridge.watch(Future(), lambda _: None), threading.Event()
    weakref.finalize(result, freed.append, True)
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        future.set_result(result)
        del future, result
        QCoreApplication.sendPostedEvents()
        assert freed
    finally:
        if was_collecting:
            gc.enable()


def test_a_bugs_own_text_is_never_shown():
    assert "marzipan" not in error_text(KeyError("marzipan"))


@pytest.mark.parametrize("danger", [False, True])
def test_enter_confirms_unless_it_is_dangerous(parent, qtbot, danger):
    answers = []
    dialog = confirm(parent, "Sure?", "", "Do it", lambda: answers.append(True), danger=danger)
    qtbot.waitUntil(dialog.isActiveWindow)
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    assert (bool(answers), dialog.isVisible()) == (not danger, False)


def test_asking_for_text_refuses_blanks(parent):
    answers = []
    line = ask_text(parent, "Name", "Save", answers.append).findChild(QLineEdit)
    for typed in ("  ", "Trips "):
        QTest.keyClicks(line, typed)
        QTest.keyClick(line, Qt.Key.Key_Return)
    assert answers == ["Trips"]


def test_a_long_job_shows_progress_and_can_be_cancelled(parent, bridge, service, qtbot):
    def endless(store):
        while not threading.Event().wait(0.01):
            yield Progress(3 << 31, 6 << 31, "Halfway")

    errors = []
    dialog = run_with_progress(parent, bridge, "Job", service.run_steps(endless), None, errors.append)
    qtbot.waitUntil(lambda: dialog.isVisible() and dialog.detail.text() == "Halfway")
    assert dialog.bar.value() * 2 == dialog.bar.maximum()
    dialog.cancel_button.click()
    qtbot.waitUntil(lambda: bool(errors) and not parent.findChildren(QDialog))
    assert isinstance(errors[0], CancelledByUserError)


def test_the_file_chooser_remembers_its_folder_and_writes_it_nowhere(qtbot, tmp_path):
    parent = QWidget()
    qtbot.addWidget(parent)
    dialog = choose_files(parent, "Attach", lambda _: None)
    dialog.setDirectory(str(tmp_path))
    dialog.reject()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    settings.sync()
    assert not Path(settings.fileName()).exists()
    assert Path(choose_files(parent, "Attach", lambda _: None).directory().path()) == tmp_path


def test_the_file_chooser_shows_whole_sizes_and_dates(parent, qtbot, tmp_path):
    (tmp_path / "notes.txt").write_text("x" * 1000)
    dialog = choose_files(parent, "Attach", lambda _: None)
    dialog.setDirectory(str(tmp_path))
    files = dialog.findChild(QTreeView)
    qtbot.waitUntil(lambda: files.model().index(0, 0, files.rootIndex()).data() == "notes.txt")
    qtbot.waitUntil(lambda: all(files.columnWidth(place) >= files.sizeHintForColumn(place) for place in (0, 1, 3)))


def test_a_dialog_grows_no_taller_than_the_screen(qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    dialog = Dialog(parent, "Tall", "Some words that wrap. " * 10)
    for _ in range(6):
        dialog.body.addWidget(QPlainTextEdit())
    dialog.open()
    assert dialog.heightForWidth(dialog.width()) > dialog.screen().availableSize().height() > dialog.height()


@pytest.mark.parametrize(("becomes", "clicks"), [("Cancel", 1), ("Download", 2)])
def test_a_double_click_counts_twice_only_if_the_button_still_says_the_same(qtbot, becomes, clicks):
    heard = []
    button = buttons.Button("Download", lambda: (heard.append(1), button.set_text(becomes)))
    qtbot.addWidget(button)
    button.show()
    QTest.mouseDClick(button.windowHandle(), Qt.MouseButton.LeftButton)
    assert len(heard) == clicks
