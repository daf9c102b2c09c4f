"""Cut a batch of rows in two where they seem to form two clusters, to guide a split.

Under a cluster's own covariance, two humps lie no farther apart than the noise in other columns,
so its predictive densities seldom find them. Here the columns are taken one at a time.
"""

from partita.runtime.arrays import Floats
from partita.runtime.kernels import inplace


@inplace
def cut_in_two(batch: Floats, first: Floats, second: Floats, n: int, sides: Floats) -> None:
    """Write 1 for the rows on the side of the anchor `second`, and 0 for the others.

    The cut begins halfway between the anchors, in the column where that explains the most. Then
    k-means improves it, with each column in units of its spread within the sides.
    """
    d, scores = len(first), batch[len(first), :n]
    best, most = 0, -1.0
    for j in range(d):
        _cut_column(batch[j, :n], first[j], second[j], sides)
        explained = _contrast(batch[j, :n], sides)[2]
        if explained > most:
            best, most = j, explained
    _cut_column(batch[best, :n], first[best], second[best], sides)
    for _ in range(3):
        for b in range(n):
            scores[b] = 0.0
        for j in range(d):
            middle, weight, _ = _contrast(batch[j, :n], sides)
            for b in range(n):
                scores[b] += weight * (batch[j, b] - middle)
        for b in range(n):
            sides[b] = scores[b] > 0


@inplace
def _cut_column(column: Floats, first: float, second: float, sides: Floats) -> None:
    for b in range(len(column)):
        sides[b] = (column[b] - (first + second) / 2) * (second - first) > 0


@inplace
def _contrast(column: Floats, sides: Floats) -> tuple[float, float, float]:
    """The midpoint of the sides' means; and their gap and their variance, over that within them."""
    count = total = right = squares = 0.0
    for b in range(len(column)):
        count, total = count + sides[b], total + column[b]
        right, squares = right + sides[b] * column[b], squares + column[b] ** 2
    if not 0 < count < len(column):
        return 0.0, 0.0, 0.0
    low, high = (total - right) / (len(column) - count), right / count
    within = max((squares - low * (total - right) - high * right) / len(column), 1e-9)
    share = count / len(column)
    return (low + high) / 2, (high - low) / within, share * (1 - share) * (high - low) ** 2 / within
