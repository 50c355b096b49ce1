import threading

import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QComboBox, QPushButton


@pytest.mark.parametrize("width", [480, 736, 1280])
def test_no_button_of_the_first_launch_page_is_cut_short(launch, width):
    desk = launch()
    desk.window.resize(width, 550)
    desk.settle()
    QApplication.processEvents()
    buttons = [button for button in desk.pane.welcome.findChildren(QPushButton) if button.isVisible()]
    assert len(buttons) > 4
    assert [button.text() for button in buttons if button.width() < button.sizeHint().width()] == []


def test_scrolling_over_the_choice_of_model_leaves_it_alone(launch):
    desk = launch()
    box = desk.pane.welcome.findChild(QComboBox)
    desk.wait(lambda: box.count() > 1)
    box.setCurrentIndex(0)
    place, held = QPointF(5, 5), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    down = QWheelEvent(place, place, QPoint(), QPoint(0, -120), *held, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(box, down)
    assert box.currentIndex() == 0


def test_the_welcome_is_the_first_thing_that_the_pane_paints(launch, qapp, monkeypatch):
    monkeypatch.setattr("chatdesk.ui.chat_pane.chat_pane._LONGEST_BLANK_MS", 60_000)
    painted = set()

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                painted.add(type(watched).__name__)
            return False

    def hold_the_vault(vault):
        vault.submit(lambda _: is_shown.wait(30))
        QTimer.singleShot(0, paint_and_go_on)

    def paint_and_go_on():
        for window in qapp.topLevelWidgets():
            window.repaint()
        is_shown.set()

    watcher, is_shown = Watcher(), threading.Event()
    qapp.installEventFilter(watcher)
    try:
        launch(hold_the_vault).wait(lambda: "Welcome" in painted)
    finally:
        qapp.removeEventFilter(watcher)
    assert painted.isdisjoint({"Canvas", "Composer", "Placeholder"})


def test_a_launch_that_has_to_wait_does_not_stay_blank(launch, qapp):
    def hold_the_vault(vault):
        timer.start()
        return vault.submit(lambda _: is_painting.wait(20))

    def look():
        desks = [window.main_view for window in qapp.topLevelWidgets() if getattr(window, "main_view", None)]
        if desks and all(desk.updatesEnabled() for desk in desks):
            is_painting.set()

    timer, is_painting = QTimer(interval=50, timeout=look), threading.Event()
    try:
        assert launch(hold_the_vault).prepared.result()
    finally:
        timer.stop()
