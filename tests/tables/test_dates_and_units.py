import numpy as np
import pandas as pd
import pytest

from partita import InputError
from partita.tables.roles import infer_role

DAYS = pd.Series(pd.date_range("2023-01-05", periods=10, freq="37D").repeat(2))
SERIALS = (DAYS - pd.Timestamp("1899-12-30")).dt.days


@pytest.mark.parametrize("form", ["%b-%y", "%d-%b", "%A, %B %d, %Y", "%d%b%Y", "%B %Y", "%m/%Y"])
def test_dates_as_text_are_left_out(form):
    assert infer_role(DAYS.dt.strftime(form).rename("x")).reason == "dates or times"


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("VisitDate", SERIALS, "left out"),
        ("date of birth", SERIALS - 20_000.5, "left out"),
        ("created_at", (SERIALS - 25_569) * 86_400, "left out"),
        ("x", DAYS.dt.strftime("%Y%m%d").astype(int), "left out"),
        ("salary", SERIALS, "measurement"),
        ("sales to date", SERIALS, "measurement"),
        ("candidate votes", SERIALS, "measurement"),
        ("reaction time", SERIALS - 44_000, "measurement"),
        ("month", DAYS.dt.strftime("%B"), "category"),
    ],
)
def test_numbers_are_dates_only_where_their_name_or_digits_say_so(name, values, role):
    assert infer_role(values.rename(name)).role == role


@pytest.mark.parametrize(
    "cells",
    [
        ["<5"] * 30 + ["5.5", "6.1", "7.9", "12", "8.25"],
        [f"{60 + i} {'kg' if i % 2 else 'lb'}" for i in range(20)],
    ],
    ids=["mostly censored", "two units"],
)
def test_measurements_with_text_are_never_categories(cells):
    with pytest.raises(InputError, match="not a number"):
        infer_role(pd.Series(cells, name="x"))


def test_codes_outnumbered_by_a_word_are_categories():
    cells = ["none"] * 30 + list(np.repeat(["1", "2", "3", "4", "5"], 3))
    assert len(infer_role(pd.Series(cells, name="x")).levels) == 6
