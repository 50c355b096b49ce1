"""A frozen build's entry point.

PyInstaller points the library search at the bundle through the environment. This process has read that by now, so it
is put back: a browser or any other program that chatdesk starts would otherwise load the bundle's libraries.
"""

import os
import sys

from chatdesk.__main__ import main


def restore_environment(bundle: str) -> None:
    if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
        os.environ["LD_LIBRARY_PATH"] = original
    contents = os.path.dirname(bundle) if sys.platform == "darwin" else bundle  # noqa: PTH120
    for name in ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH", "PATH"):
        if contents in os.environ.get(name, "") and (name != "PATH" or sys.platform == "win32"):
            others = [folder for folder in os.environ.pop(name).split(os.pathsep) if not folder.startswith(contents)]
            if others:
                os.environ[name] = os.pathsep.join(others)
    # With these, a second chatdesk would take the library path as already set.
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(bundle)  # Unlike the loader's own setting, this is not inherited.
        ctypes.windll.kernel32.SetDllDirectoryW(None)


restore_environment(sys._MEIPASS)
sys.exit(main())
