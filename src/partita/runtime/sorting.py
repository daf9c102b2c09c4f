"""Sorting for kernels that sort many short arrays."""

from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace


@inplace
def shell_sort(keys: Ints) -> None:
    """Sort in place. Numba's own sort allocates on every call, and takes a second to compile."""
    gap = 1
    while gap < len(keys) // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(keys)):
            key, j = keys[i], i
            while j >= gap and keys[j - gap] > key:
                keys[j] = keys[j - gap]
                j -= gap
            keys[j] = key
        gap //= 3
