import itertools
from collections import Counter

import pytest

import partita
from partita.partitions.labels import as_partition


@pytest.mark.parametrize("n", range(1, 6))
def test_all_partitions_are_those_of_every_labelling(n):
    expected = {tuple(as_partition(labels)) for labels in itertools.product(range(n), repeat=n)}
    assert sorted(map(tuple, partita.all_partitions(n))) == sorted(expected)


def test_partitions_of_nine_items_are_distinct_and_counted_by_stirling_numbers():
    found = {tuple(labels) for labels in partita.all_partitions(9)}
    assert len(found) == partita.bell(9) == 21147
    by_clusters = Counter(max(labels) + 1 for labels in found)
    assert by_clusters == {k: partita.stirling(9, k) for k in range(1, 10)}


def test_all_partitions_is_lazy():
    first = list(itertools.islice(partita.all_partitions(60), 3))
    assert [labels.max() for labels in first] == [0, 1, 1]


def test_counts_are_exact():
    assert partita.bell(20) == 51_724_158_235_372
    assert partita.bell(80) == sum(partita.stirling(80, k) for k in range(81))
    assert partita.stirling(90, 7) == 7 * partita.stirling(89, 7) + partita.stirling(89, 6)
    assert [partita.stirling(*nk) for nk in [(0, 0), (3, 0), (2, 3)]] == [1, 0, 0]
    assert partita.bell(0) == 1


@pytest.mark.parametrize("n", [-1, 2.5, "3", True])
@pytest.mark.parametrize("function", [partita.bell, partita.all_partitions])
def test_bad_sizes_are_refused_at_the_call(function, n):
    with pytest.raises(partita.InputError, match="whole number"):
        function(n)
