"""Questions for the person at the terminal, which work even while standard input is a pipe."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from chatdesk.cli.output import note, print_text

if sys.platform == "win32":
    from subprocess import list2cmdline as _quote
else:
    from shlex import join as _quote

_TERMINAL = "CONIN$" if sys.platform == "win32" else "/dev/tty"
_SCREEN = "CONOUT$" if sys.platform == "win32" else "/dev/tty"


def can_ask() -> bool:
    """Nobody would see a question whose standard error is redirected, so none is asked."""
    if not sys.stderr.isatty():
        return False
    try:
        os.close(os.open(_TERMINAL, os.O_RDONLY))
    except OSError:
        return False
    return True


def confirm(question: str) -> bool:
    """No, where there is nobody to ask."""
    return can_ask() and ask_line(f"{question} [y/N]") in ("y", "yes")


def ask_line(question: str) -> str:
    """In lower case. Only where `can_ask`."""
    try:
        return ask_text(question).lower()
    except EOFError:
        return ""


def ask_text(question: str) -> str:
    """As typed. Only where `can_ask`."""
    print_text(f"{question} ", end="", file=sys.stderr)
    sys.stderr.flush()
    with Path(_TERMINAL).open(errors="replace") as terminal:
        if line := terminal.readline():
            return line.strip()
    raise EOFError


def show(text: str) -> bool:
    """On the terminal itself, wherever the output is redirected. False if there is none."""
    try:
        with os.fdopen(os.open(_SCREEN, os.O_WRONLY), "w", errors="replace") as screen:
            print_text(text, file=screen)
    except OSError:
        return False
    return True


def ask_secret(prompt: str) -> str:
    import getpass

    try:
        return getpass.getpass(f"{prompt}: ", stream=sys.stderr)
    except EOFError:
        raise KeyboardInterrupt from None


def choose_passphrase(prompt: str = "New passphrase") -> str:
    while True:
        passphrase = ask_secret(prompt)
        if not passphrase:
            note("A passphrase cannot be empty.")
        elif passphrase == ask_secret("The same again"):
            return passphrase
        else:
            note("The two differ. Try again.")


def _without_secret(previous: str, argument: str) -> str:
    from chatdesk.engine.models import HIDDEN, without_secrets

    if previous in ("--base-url", "--url"):
        return without_secrets(argument)
    name, _, value = argument.partition(":")
    if previous == "--header" and value.strip():
        return f"{name}: {HIDDEN}"
    option, equals, value = argument.partition("=")
    return f"{option}={_without_secret(option, value)}" if equals and option.startswith("--") else argument


def quote_for_powershell(arguments: Sequence[str]) -> str:
    """In single quotes, where `$` means nothing. It takes the typographic ones for such quotes too."""
    return " ".join(
        word if re.fullmatch(r"[\w-]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
        for word in arguments
    )


def command_line(*arguments: str, quote: Callable[[Sequence[str]], str] = _quote) -> str:
    """A chatdesk command as this user would type it, for messages that offer one. Secrets are hidden."""
    arguments = tuple(map(_without_secret, ("", *arguments), arguments))
    # `./run` says how it was called, since whoever uses it has no `chatdesk` on their PATH.
    program = os.environ.get("CHATDESK_PROGRAM")
    if program is None:
        program = "python -m chatdesk" if Path(sys.argv[0]).name == "__main__.py" else "chatdesk"
    return f"{program} {quote(arguments)}".strip()
