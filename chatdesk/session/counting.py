"""Counts and sizes in words, for the layers that are not translated."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_text(size: int) -> str:
    return f"{size / 10**9:.1f} GB" if size >= 10**9 else f"{round(size / 10**6)} MB"
