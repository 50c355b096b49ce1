import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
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
