"""Formats numbers and names for reports."""


def amount(count: int, unit: str = "") -> str:
    """Formats `count` with an SI prefix, as in 12.3 MB."""
    power = min(max(len(str(abs(count))) - 1, 0) // 3, 6)
    number = (
        f"{count / 1000**power:.3g}"
        if power and abs(count) < 10**21
        else f"{count // 1000**power:,}"
    )
    return f"{number} {' kMGTPE'[power].strip()}{unit}".strip()


def printable(text: str) -> str:
    """Escapes unprintable characters, so that a name cannot break a line or control a terminal."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )
