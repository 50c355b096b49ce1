"""Errors that nothing else caught. The hooks belong to the whole process, so these run in one of their own."""

import subprocess
import sys

from chatdesk.diagnostics import crashes

PROGRAM = """
import sys, threading
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget
from chatdesk.diagnostics import crashes
from chatdesk.ui.startup.unexpected import guarded

def fail():
    raise ValueError("private " + "words")

def fail_on_a_thread():
    library = {"__name__": "watchdog.observers.winapi"}
    (watching := threading.Thread(target=exec, args=("raise FileNotFoundError", library))).start()
    watching.join()
    threading.Thread(target=fail).start()

class Unpaintable(QWidget):
    def paintEvent(self, event):
        fail()

def answer_dialogs():
    for dialog in QApplication.topLevelWidgets():
        if isinstance(dialog, QDialog) and dialog.isVisible():
            print(dialog.accessibleName(), dialog.findChild(QPlainTextEdit).toPlainText())
            dialog.accept()
            if steps:
                QTimer.singleShot(0, steps.pop(0))

def window():
    if sys.argv[1] == "at start":
        fail()
    shown.show()
    QTimer.singleShot(0, fail)
    return application.exec()

application = QApplication([])
shown, unpaintable = QWidget(), Unpaintable()
steps = [] if sys.argv[1] == "at start" else [fail_on_a_thread, unpaintable.show, lambda: application.exit(7)]
timer = QTimer(interval=10, timeout=answer_dialogs)
timer.start()
crashes.start_logging()
sys.exit(guarded(window))
"""


def run(when):
    result = subprocess.run([sys.executable, "-c", PROGRAM, when], capture_output=True, text=True, timeout=100)
    logged = crashes.log_path().read_text()
    assert "private words" not in result.stdout + result.stderr + logged
    return result, logged


def test_errors_in_a_slot_a_thread_and_a_paint_are_shown_and_the_window_lives_on():
    result, logged = run("later")
    assert result.returncode == 7
    assert result.stdout.count("Something went wrong") == logged.count("ValueError") == 3
    assert "FileNotFoundError" in logged and "FileNotFoundError" not in result.stdout  # A watch whose folder went.
    assert "in Unpaintable.paintEvent" in result.stdout


def test_an_error_at_the_start_is_shown_before_closing():
    result, logged = run("at start")
    assert result.returncode == 1
    assert "chatdesk has to close" in result.stdout and "in fail" in logged
