"""How many draws put each pair of items together, from labels laid out item by item."""

import numpy as np

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel, unsigned
from partita.runtime.lanes import N_COMPARED, aligned_zeros, count_equal
from partita.runtime.threads import blocks, run_jobs, run_on_rows

_TILE = 32  # items
_STRIP = 128


def by_item(labels: Ints, n_jobs: int | None) -> Ints:
    """Labels as (item, draw). Zeros pad each row to a multiple of `N_COMPARED` draws."""
    n_draws, n_items = labels.shape
    out = aligned_zeros((n_items, n_draws + -n_draws % N_COMPARED), labels.dtype)
    if labels.dtype == np.uint8:
        labels, words = np.ascontiguousarray(labels), out.view(np.uint64)
        run_on_rows(lambda items: _pack(labels, items.start, words[items]), out, n_jobs, 0.1)
    else:
        out[:, :n_draws] = labels.T
    return out


def are_equal(weights: Floats) -> bool:
    """Whether draws of these weights can simply be counted."""
    return not np.count_nonzero(weights != weights[0])


@inplace
def share_together(by_item: Ints, n_draws: int, i: int, j: int) -> float:
    """The share of draws in which two items share a cluster, judging by a few hundred."""
    n_padded, together, n_seen = by_item.shape[1], 0, 0
    for t in range(0, n_padded, N_COMPARED * -(-n_padded // 256)):
        n_padding = max(t + N_COMPARED - n_draws, 0)
        together += count_equal(by_item, i * n_padded + t, j * n_padded + t) - n_padding
        n_seen += N_COMPARED - n_padding
    return together / n_seen


def count_pairs(
    by_item: Ints, n_draws: int, per: float, out: np.ndarray, n_jobs: int | None
) -> None:
    """Write the N x N counts, divided by `per`."""
    run_jobs(
        lambda items: _count(by_item, n_draws, per, items.start, items.stop, out),
        blocks(len(out), max(_TILE, 2**25 // by_item.size)),
        n_jobs,
        len(out) * by_item.size / 400,
    )


@kernel
def _pack(labels: Ints, first_item: int, words: Ints) -> None:
    """Put an item's labels in eight draws into one word: far quicker than a byte at a time."""
    packed = np.empty(_STRIP, np.uint64)
    for begin in range(0, len(words), _STRIP):
        strip = words[begin : begin + _STRIP]
        for w in range(-(-len(labels) // 8)):
            for i in range(len(strip)):
                packed[i] = 0
            for t in range(8 * w, min(8 * w + 8, len(labels))):
                row, shift = labels[t, first_item + begin :], unsigned(8 * (t % 8))
                for i in range(len(strip)):
                    packed[i] |= unsigned(row[i]) << shift
            for i in range(len(strip)):
                strip[i, w] = packed[i]


@kernel
def _count(by_item: Ints, n_draws: int, per: float, start: int, stop: int, out: Ints) -> None:
    """Two rows are compared with two at once, since reading them takes longer than comparing."""
    n_items, n_padded = by_item.shape
    for begin in range(start, stop, _TILE):
        end = min(begin + _TILE, stop)
        for j in range(begin, n_items, 2):
            for i in range(begin, min(end, j + 1), 2):
                h, k = min(i + 1, end - 1), min(j + 1, n_items - 1)
                ij = ik = hj = hk = n_draws - n_padded
                for t in range(0, n_padded, N_COMPARED):
                    ij += count_equal(by_item, i * n_padded + t, j * n_padded + t)
                    ik += count_equal(by_item, i * n_padded + t, k * n_padded + t)
                    hj += count_equal(by_item, h * n_padded + t, j * n_padded + t)
                    hk += count_equal(by_item, h * n_padded + t, k * n_padded + t)
                for row, column, count in ((i, j, ij), (i, k, ik), (h, j, hj), (h, k, hk)):
                    first, second = unsigned(row), unsigned(column)
                    out[first, second] = out[second, first] = count / per
