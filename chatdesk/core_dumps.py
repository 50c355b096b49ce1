"""A core dump would put the keys and the open chats on disk in the clear."""

import sys


def forbid_core_dumps() -> None:
    """For this process and its children. Windows has no such limit."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
