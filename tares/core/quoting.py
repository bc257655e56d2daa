"""Cuts text that has not been masked yet."""


def clip_between_words(text: str, limit: int) -> str:
    """Never inside a word: half of a secret would get past the mask."""
    if len(text) <= limit:
        return text
    return text[:limit].rpartition(" ")[0].rstrip() + " …"
