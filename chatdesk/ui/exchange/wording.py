"""Counts and dates in words."""

from PySide6.QtCore import QCoreApplication, QDateTime, QLocale


def chats(count: int) -> str:
    if count == 1:
        return QCoreApplication.translate("Exchange", "1 chat")
    return QCoreApplication.translate("Exchange", "{count} chats").format(count=number(count))


def messages(count: int) -> str:
    if count == 1:
        return QCoreApplication.translate("Exchange", "1 message")
    return QCoreApplication.translate("Exchange", "{count} messages").format(count=number(count))


def number(count: int) -> str:
    return f"{count:,}"


def period(earliest: float, latest: float) -> str:
    months = (QDateTime.fromSecsSinceEpoch(int(time)) for time in (earliest, latest))
    return " – ".join(dict.fromkeys(QLocale().toString(month, "MMMM yyyy") for month in months))
