from collections import Counter

import numpy as np
import pytest

from partita.partitions.labels import canonical_rows


@pytest.mark.parametrize("n_items", [5, 63, 64, 65, 128, 150])
@pytest.mark.parametrize(("dtype", "low"), [(np.uint8, 0), (np.uint8, 216), (np.int32, -7)])
def test_clusters_are_numbered_by_size_and_then_by_first_item(n_items, dtype, low):
    rng = np.random.default_rng(n_items)
    for n_codes in (1, 2, 24, 25, 40):
        rows = (low + rng.integers(n_codes, size=(20, n_items))).astype(dtype)
        rows[::2].sort()  # so that some clusters begin late
        ordered, n_clusters = canonical_rows(rows)
        for row, found, count in zip(rows.tolist(), ordered, n_clusters, strict=True):
            ranked = [label for label, _ in Counter(row).most_common()]
            assert (found.tolist(), count) == ([ranked.index(one) for one in row], len(ranked))
