"""Formats numbers and names for reports."""


def amount(count: int, unit: str = "") -> str:
    """Formats `count` with an SI prefix, as in 12.3 MB."""
    rounded = float(f"{count:.3g}") if abs(count) < 10**21 else count  # 999,600 is 1 M, not 1000 k
    power = min((len(str(abs(int(rounded)))) - 1) // 3, 6)
    is_short = power and abs(rounded) < 10**21
    number = f"{rounded / 1000**power:.3g}" if is_short else f"{int(rounded) // 1000**power:,}"
    return f"{number} {' kMGTPE'[power].strip()}{unit}".strip()


def printable(text: str) -> str:
    """Escapes unprintable characters, so that a name cannot break a line or control a terminal."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )
