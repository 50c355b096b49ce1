"""A page as a PDF. Qt lays it out, in a child process, since a command has no window and a window has no time."""

from collections.abc import Callable

from chatdesk.children import ask_child
from chatdesk.exchange.errors import ExportError
from chatdesk.translation import tr


def printed(page: bytes, check_cancelled: Callable[[], object]) -> bytes:
    pdf = ask_child("pdf", page, lambda _: check_cancelled())
    if pdf is None:
        raise ExportError(tr("Couldn't lay out the PDF. Export a web page instead, and print it from a browser."))
    return pdf
