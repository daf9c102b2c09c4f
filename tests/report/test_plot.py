import math

import pytest
from matplotlib.figure import Figure

import partita


@pytest.mark.parametrize("n", range(1, 6))
def test_hasse_has_a_node_for_each_partition_and_a_line_for_each_merge(n):
    ax = Figure().subplots()
    assert partita.plot.hasse(n, ax=ax) is ax
    assert len({text.get_text() for text in ax.texts}) == partita.bell(n)
    merges = sum(partita.stirling(n, k) * math.comb(k, 2) for k in range(n + 1))
    assert len(ax.collections[0].get_segments()) == merges
    assert all(text.get_position()[1] == text.get_text().count("|") + 1 for text in ax.texts)


def test_hasse_refuses_a_lattice_too_large_to_read():
    with pytest.raises(partita.InputError, match="up to 5 items"):
        partita.plot.hasse(12)
