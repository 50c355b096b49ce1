"""Whether there is a screen to open a window on. Where there is none, Qt aborts and blames a missing library."""

import os
import re
import sys
from pathlib import Path

_NEED_A_SCREEN = ("", "xcb", "wayland")


def is_present() -> bool:
    platform = os.environ.get("QT_QPA_PLATFORM", "").partition(";")[0]
    return sys.platform != "linux" or platform not in _NEED_A_SCREEN or has_wayland() or has_x11()


def has_wayland() -> bool:
    socket = Path(os.environ.get("XDG_RUNTIME_DIR", "/"), os.environ.get("WAYLAND_DISPLAY") or "wayland-0")
    return "WAYLAND_SOCKET" in os.environ or os.access(socket, os.F_OK)


def has_x11() -> bool:
    """Looks without connecting, since a bare X server resets itself when its only client leaves."""
    name = os.environ.get("DISPLAY", "")
    local = re.fullmatch(r"(?:unix)?:(\d+)(?:\.\d+)?", name)
    if not local:
        return bool(name)
    socket = f"/tmp/.X11-unix/X{local[1]}"
    try:
        return Path(socket).exists() or f"@{socket}\n" in Path("/proc/net/unix").read_text(errors="replace")
    except OSError:
        return True  # Qt will find out.
