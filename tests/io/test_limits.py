import gzip

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet
import pytest

import partita
from partita.io import files
from partita.runtime import memory
from partita.tables.table import as_table

linux = pytest.mark.skipif(not psutil.LINUX, reason="these limits are Linux's")


@linux
@pytest.mark.parametrize(
    ("line", "group", "limit", "use"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("4:memory:/job/step", "memory/job", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_container_limits_the_memory(line, group, limit, use, tmp_path, monkeypatch):
    (tmp_path / group).mkdir(parents=True)
    (tmp_path / group / limit).write_text("500000000\n")
    (tmp_path / group / "memory.stat").write_text(f"{use} 200000000\nfile 250000000\n")
    (tmp_path / "own").write_text(line + "\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    memory.check_fits("This", 2.9e8, "")
    with pytest.raises(partita.InputError, match=r"needs 0.4 GB of memory, and 0.3 GB"):
        memory.check_fits("This", 3.1e8, "")


@linux
def test_a_small_file_of_many_cells_is_refused_under_ulimit(tmp_path):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"1,2\n" * 2**18) * 16)
    process = psutil.Process()
    limits = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 4 * 10**8, limits[1]))
    try:
        with pytest.raises(partita.InputError, match="Reading the file needs"):
            partita.read_table(path)
    finally:
        process.rlimit(psutil.RLIMIT_AS, limits)


def test_text_that_parquet_stores_once_counts_as_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED", 10**6)
    column = pa.DictionaryArray.from_arrays(np.zeros(5000, np.int32), ["x" * 1000])
    pyarrow.parquet.write_table(pa.table({"a": column}), tmp_path / "a", store_schema=False)
    with pytest.raises(partita.InputError, match="unpacks to more"):
        partita.read_table(tmp_path / "a")


def test_a_category_has_a_limit_on_levels():
    with pytest.raises(partita.InputError, match="limit for a category is 10,000"):
        as_table(pd.DataFrame({"a": range(10_001)}), categorical="a")
