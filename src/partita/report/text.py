"""Users' text, made to stay text on a page and in a figure."""

import re

# Control characters but the line break, those that reverse the direction of text, and those
# that XML or UTF-8 cannot hold.
_UNSAFE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text`, with the characters that cannot be shown spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shortened(value: object, width: int) -> str:
    """`value` on one line of at most `width` characters. Names often differ only at the end."""
    text = printable(str(value).replace("\n", " "))
    tail = (width - 2) // 3
    return text if len(text) <= width else f"{text[: width - 2 - tail]}..{text[-tail:]}"


def label(value: object, width: int = 32) -> str:
    """`value` for Matplotlib, which would take `$x$` as a formula and hide `_x` from a legend."""
    text = shortened(value, width).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text
