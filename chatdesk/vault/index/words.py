"""What of an event is searchable, in the form that the full-text table is given."""

import re

from chatdesk.session.events import Message, Summary

TOKENIZER = "unicode61 remove_diacritics 2"
_CJK = re.compile("([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff])")


def text_of(event: Message | Summary) -> str:
    if isinstance(event, Summary):
        return event.text
    return "\n".join([event.text, *(f"{part.name}\n{part.text}" for part in event.attachments)])


def searchable(text: str) -> str:
    """CJK has no spaces between words, so each character becomes a token and a word is sought as a phrase."""
    return text if text.isascii() else _CJK.sub(r" \1 ", text)
