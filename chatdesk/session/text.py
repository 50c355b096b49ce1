"""Making outside text safe to store."""


def mend(text: str) -> str:
    """Join split surrogate pairs and replace lone surrogates, which JSON encoders and SQLite refuse."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def mend_all(value: object) -> object:
    """`mend` every string in a tree of JSON values."""
    if isinstance(value, str):
        return mend(value)
    if isinstance(value, list | tuple):
        return [mend_all(item) for item in value]
    if isinstance(value, dict):
        return {mend_all(key): mend_all(item) for key, item in value.items()}
    return value
