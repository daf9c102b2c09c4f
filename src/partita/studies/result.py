"""A study's tidy table, and its means with their Monte Carlo errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from partita.studies.study import Cell, Row, Study


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """What `run_study` found.

    `table` has a row for each row that a cell returned, after the scenario, the setting, their
    simple arguments and the replicate. `n_resumed` counts the cells that an earlier run finished.
    """

    study: Study
    table: pd.DataFrame
    n_resumed: int

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each scenario, setting and numeric `measure`: `mean`, `standard_error`, `sd`.

        They are taken over the `n_replicates` in which the measure is not missing. The mean of a
        truth value is the share of replicates in which it holds.
        """
        design, keys = self.study.design(), ["scenario", "setting", *self.study.by]
        measures = self.table.drop(columns=[*design, "replicate", *self.study.by])
        numbers = measures.convert_dtypes().select_dtypes(["number", "boolean"]).astype(float)
        groups = numbers.groupby([self.table[key] for key in keys], sort=False, dropna=False)
        found = {"mean": groups.mean(), "standard_error": groups.sem(), "sd": groups.std()}
        found["n_replicates"] = groups.count()
        stacked = pd.DataFrame({name: frame.stack() for name, frame in found.items()})
        stacked = stacked[stacked["n_replicates"] > 0].rename_axis([*keys, "measure"])
        return design.merge(stacked.reset_index(), on=["scenario", "setting"])

    def means(self, measure: str) -> pd.DataFrame:
        """The rows of `summary` for one measure."""
        return self.summary[self.summary["measure"] == measure]

    def __repr__(self) -> str:
        shown = ["scenario", "setting", *self.study.by, "measure", "mean", "standard_error"]
        return f"{self.study}\n{self.summary[shown].to_string(index=False, max_rows=40)}"


def tidy(study: Study, cells: Sequence[Cell], rows: Mapping[Cell, list[Row]]) -> pd.DataFrame:
    """The rows in the order of `cells`, whatever the order in which they were finished."""
    found = pd.DataFrame([cell._asdict() | row for cell in cells for row in rows[cell]])
    return study.design().merge(found, on=["scenario", "setting"])
