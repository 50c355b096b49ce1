"""The window. Nothing outside this package imports Qt."""

import builtins

import PySide6.QtCore  # noqa: F401

# PySide hooks every import to read the module's source, in case it uses `__feature__`. None of ours does, and the
# reading costs 5 MB and a good part of the launch.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
