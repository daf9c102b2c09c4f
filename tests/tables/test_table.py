import json

import numpy as np
import pandas as pd
import pytest

from partita import InputError
from partita.tables.schema import Schema
from partita.tables.table import as_table, encode

N = 60
rng = np.random.default_rng(0)
NOISE = rng.normal(size=N)


def role_of(values, name="x"):
    frame = pd.DataFrame({name: values}).assign(other=lambda f: np.arange(len(f)) * 0.37)
    column = as_table(frame).schema.columns[0]
    return column.reason or column.role


@pytest.mark.parametrize(
    ("values", "role"),
    [
        (NOISE, "measurement"),
        (NOISE.astype(str), "measurement"),
        ([1.5, 2.25, 7.0], "measurement"),
        ([181, 186, 195, 193, 190, 181], "measurement"),
        (rng.integers(18, 80, N), "measurement"),
        (np.sort(rng.choice(5000, N, replace=False)), "measurement"),
        (rng.integers(1, 6, N), "category"),
        ([1, 5, 3, 3, 2, 4], "category"),
        (rng.choice([1, 2, 3, 99, np.nan], N), "category"),
        (rng.choice([0.5, 1, 2], N), "category"),
        (rng.choice(["0", "1", "2", "3+"], N), "category"),
        (rng.choice(["None", "mild", "severe"], N), "category"),
        (NOISE > 0, "category"),
        (pd.array([True, False, None] * 5), "category"),
        ([True, False, None] * 5, "category"),
        (pd.Categorical(np.arange(N) % 20), "category"),
        (np.arange(N) + 1, "row number"),
        (rng.permutation(N) + 1000, "row number"),
        ([f"P{i}" for i in range(N)], "identifier"),
        ([f"P{i}" for i in range(5000)], "identifier"),
        ([f"it was fine on day {i}" for i in range(N)], "free text"),
        (pd.date_range("2020", periods=N), "dates or times"),
        (["2021-03-04", "2021-03-05T10:00:00Z"] * 9, "dates or times"),
        ([f"{day}.3.2021" for day in range(1, 29)], "dates or times"),
        ([7] * N, "constant"),
        (["a", " a", None], "constant"),
        ([np.nan] * N, "empty"),
    ],
)
def test_roles(values, role):
    assert role_of(values) == role


def test_a_name_marks_whole_numbers_as_identifiers():
    values = rng.choice(10**6, N)
    assert {role_of(values, name) for name in ("id", "patient_id", "CustomerID")} == {"identifier"}
    assert {role_of(values, name) for name in ("lipid", "ACID", "mass_index")} == {"measurement"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*NOISE[:9], "<0.1", *NOISE[9:]], r"'x', row 10 .*'<0.1'.*--categorical"),
        ([1, 2, 3] * 9 + ["e"], r"row 28 .*'e'"),
        ([f"${i},000" for i in range(N)], r"row 1 .*not a number"),
        ([1.5, np.inf, 2.5], r"'x', row 2 .*infinite"),
        ([[1], [2]], "lists"),
    ],
)
def test_bad_cells_are_named(values, message):
    with pytest.raises(InputError, match=message):
        role_of(values)


def test_an_array_of_floats_is_all_measurements():
    data = np.column_stack([np.arange(N), NOISE > 0, NOISE])
    np.testing.assert_array_equal(as_table(data).measurements, data)
    assert as_table(data, categorical=[1]).levels == ((0, 1),)
    assert as_table(NOISE).measurements.shape == (N, 1)


def test_options_override():
    frame = pd.DataFrame({"a": np.arange(N), "b": np.arange(N) % 3, "c": NOISE, "d": NOISE})
    table = as_table(frame, counts="a", numeric=["b"], columns=["c"])
    assert (table.count_names, table.measurement_names) == (("a",), ("b", "c"))
    assert table.left_out == {"d": "ignored"}
    for options, message in [
        ({"ignore": "aa"}, "Did you mean 'a'"),
        ({"numeric": "a", "ignore": "a"}, "both"),
        ({"counts": "c"}, "not a count"),
        ({"columns": "a"}, "No column"),
    ]:
        with pytest.raises(InputError, match=message):
            as_table(frame, **options)


def test_new_rows_are_read_by_a_saved_schema():
    table = as_table(pd.DataFrame({"x": NOISE, "g": ["b", "a"] * 30, "q": [10, 2, 1] * 20}))
    schema = Schema.from_dict(json.loads(json.dumps(table.schema.to_dict())))
    assert schema == table.schema
    new = pd.DataFrame({"q": [10.0, np.nan], "g": ["z", "b"], "x": [None, 2]}, index=["u", "v"])
    encoded = encode(schema, new)
    assert encoded.categories.tolist() == [[-1, 2], [1, -1]]
    np.testing.assert_array_equal(encoded.measurements, [[np.nan], [2]])
    assert list(encoded.index) == ["u", "v"]
    with pytest.raises(InputError, match="lack the column 'x'"):
        table.encode(new[["q", "g"]])


@pytest.mark.parametrize("data", ["a.csv", [], np.zeros((2, 2, 2)), [[1, 2], [3]], None])
def test_what_is_not_a_table_is_refused(data):
    with pytest.raises(InputError):
        as_table(data)


def test_row_names_that_r_saved_twice_are_no_measurement():
    kept = np.sort(rng.choice(500, N, replace=False)) + 1
    assert [role_of(kept, name) for name in ("X", "X.1", "...1")] == ["row number"] * 3
    assert role_of(rng.permutation(kept), "X") == "measurement"
