"""Counts, names and times in the words that the sidebar and the preview share."""

from collections.abc import Sequence

from PySide6.QtCore import QDate, QLocale

from chatdesk.session import titles
from chatdesk.session.card import Card
from chatdesk.session.events import NOTE, TOOL, USER, Message
from chatdesk.translation import plural, tr
from chatdesk.ui.widgets.figures import clock_text, local_time

_LONGEST_NAME, _LONGEST_PROMPT = 40, 160


def tokens(count: int) -> str:
    return plural("about {count} token", "about {count} tokens", count)


def about_chats(cards: Sequence[Card], titled: str, counted: str, longest: int = _LONGEST_NAME, **values: str) -> str:
    """One chat goes by its title, which `titled` has a blank for, and several by their number."""
    return titled.format(title=titles.shorten(cards[0].shown_title, longest), **values) if len(cards) == 1 else counted


def day(at: float) -> str:
    """As short as it can be: Today, 3 Mar, or 3 Mar 2024."""
    date, today = local_time(at).date(), QDate.currentDate()
    if date == today:
        return tr("Today")
    if date == today.addDays(-1):
        return tr("Yesterday")
    form = tr("d MMM") if date.year() == today.year() else tr("d MMM yyyy")
    return QLocale().toString(date, form)


def moment(at: float) -> str:
    return tr("{date}, {time}", date=day(at), time=clock_text(at)) if at > 0 else tr("Unknown")


def speaker(role: str) -> str:
    names = {USER: tr("You"), TOOL: tr("Tool"), NOTE: tr("Note")}
    return names.get(role, tr("Assistant"))


def prompt_line(message: Message) -> str:
    if message.erased:
        return tr("Erased")
    text = message.text or ", ".join(part.name for part in message.attachments)
    return titles.shorten(titles.one_line(text[: 4 * _LONGEST_PROMPT]), _LONGEST_PROMPT)
