import subprocess
import sys

DESCRIBE = """
import enum
from PySide6 import QtCore, QtGui, QtWidgets

def outcome(work):
    try:
        return repr(work())
    except (TypeError, ValueError) as error:
        return type(error)

for module in (QtCore, QtGui, QtWidgets):
    for owner in (getattr(module, name) for name in dir(module)):
        for _, kind in sorted(vars(owner).items()) if isinstance(owner, type) else ():
            if isinstance(kind, enum.EnumType):
                print(kind.__module__, kind.__qualname__, kind.__mro__[1:], list(kind))
                for name, member in kind.__members__.items():
                    print(name, repr(member), f"{member}", kind(member.value) is member is getattr(kind, name))
                    if isinstance(member, enum.Flag):
                        first = next(iter(kind.__members__.values()))
                        print([outcome(work) for work in (lambda: member | first, lambda: ~member, lambda: kind(77))])
print(QtCore.QEvent(QtCore.QEvent.Type(54321)).type())
try:
    QtCore.QSize(1, 2).scaled("wrong", "types", "here")
except TypeError as error:
    print(error)
"""


def test_pyside_s_enums_and_errors_are_as_ever():
    plain, ours = (
        subprocess.run([sys.executable, "-c", first + DESCRIBE], capture_output=True, text=True, check=True).stdout
        for first in ("", "import chatdesk.ui")
    )
    assert "Key_Escape" in plain and "Supported signatures" in plain
    assert ours.splitlines() == plain.splitlines()
