"""Colours that colour-blind readers can tell apart, and markers for when they run out."""

# Okabe and Ito's palette without its yellow and black, then two of Paul Tol's muted colours.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#8C8C8C"


def colour(k: int) -> str:
    """The colour of cluster, or series, `k`."""
    return PALETTE[k % len(PALETTE)]


def marker(k: int) -> str:
    """Its marker. No two of the first 56 have both the same colour and the same marker."""
    return MARKERS[k % len(MARKERS)]
