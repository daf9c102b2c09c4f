"""`partita classes`: choose a latent class model, and assign the rows."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from cyclopts import Parameter

from partita.cli import sections
from partita.cli.columns import COLUMNS, Columns, describe_roles, roles
from partita.cli.options import COMMON, READING, Common, Reading
from partita.cli.run import CLUSTERS, Result, Run
from partita.cli.wording import as_text, counted, paragraph, tabulated
from partita.evidence.classes.problem import MAX_CLASSES
from partita.evidence.selection import Selection, best_row, select_latent_classes
from partita.io.writers import write_clusters
from partita.report.inputs import Grouping, leaders
from partita.report.page import Section
from partita.report.profiles import Profiles
from partita.report.text import shortened
from partita.runtime.errors import InputError, check_count
from partita.tables.cells import as_numbers
from partita.tables.items import as_item_table
from partita.tables.schema import known_columns

_MOST_VARIABLES, _MOST_CLASSES = 15, 6  # in the printed profiles; summary.json has them all
_MOST_ON_PAGE = 10
_CLASS = "A class is a group of rows with the same chances of giving each answer."
_MEANINGS = {
    "il": "estimates how probable the data are under a model",
    "aic": "favours the model that should predict best",
    "bic": "is the fit less a penalty for each continuous parameter",
    "bic_modes": "is the fit less a penalty for each parameter and mode",
    "icl": "favours classes that are well apart",
}
_DISPERSIONS = {
    "shared": "a class has a usual answer to each variable, and all rows stray at one rate",
    "variable": "a class has usual answers, and each variable its own rate of straying",
    "class": "a class has usual answers, and its own rate of straying from them",
    "class_variable": "a class has a usual answer and a rate of straying for each variable",
    "free": "a class has its own probability for every answer",
}
_CRITERIA = (
    "How far each number of classes falls below the best, on each criterion. The thick line made "
    "the choice, and a gap of under 3 is weak evidence. Below -10 the scale is logarithmic."
)


def classes(
    table: Path,
    /,
    *,
    classes: Annotated[str, Parameter(alias="--n-classes")] = "1-6",
    dispersion: str = "all",
    equal_weights: bool = False,
    criterion: str = "il",
    weights: str | None = None,
    starts: int = 30,
    bootstrap: int = 0,
    bins: int = 2,
    columns: Columns = COLUMNS,
    reading: Reading = READING,
    common: Common = COMMON,
) -> Result:
    """Find the latent classes in categorical data, such as a survey.

    Parameters
    ----------
    table
        A table with a column for each variable; - is standard input.
    classes
        The numbers of classes to try, such as 3, 1-6 or 2,4,8.
    dispersion
        The models to try: all, or some of shared,variable,class,class_variable,free.
    equal_weights
        Also try each model with classes of equal size.
    criterion
        What chooses among them: il, aic, bic, bic_modes or icl.
    weights
        A column that says how many rows each row stands for.
    starts
        The number of random starts for each model.
    bootstrap
        The number of resamples for standard errors and 95% intervals of the profiles.
    bins
        The number of bins that each measurement is cut into.
    """
    run = Run("classes", [table], common, files=[CLUSTERS])
    sizes = _parse_sizes(classes)
    check_count("--starts", starts)
    check_count("--bootstrap", bootstrap, minimum=2 if bootstrap else 0)
    file = reading.open(table)
    row_weights, chosen = None, columns
    if weights is not None:
        row_weights = as_numbers(file.frame[known_columns(file.frame, "weights", weights)[0]])
        chosen = replace(columns, ignore=(*columns.ignore, weights))
    data = chosen.table(file.frame, as_item_table)
    selection = select_latent_classes(
        data,
        sizes,
        dispersion.split(","),
        "both" if equal_weights else False,
        criterion,
        row_weights,
        common.seed,
        n_init=starts,
        n_bins=bins,
        n_jobs=common.jobs,
    )
    best = selection.best
    certainty = best.predict_proba(data).max(axis=1)
    summary = _summary(selection, certainty) | {"columns": roles(data, best.coding_)}
    if bootstrap:
        intervals = best.bootstrap(bootstrap)
        summary["intervals"] = {name: part.reset_index() for name, part in vars(intervals).items()}
    settings = {
        "classes": sizes,
        "dispersion": dispersion,
        "equal_weights": equal_weights,
        "criterion": criterion,
        "weights": weights,
        "starts": starts,
        "bootstrap": bootstrap,
        "bins": bins,
    }
    cautions = _cautions(summary, sizes)
    paragraphs = [
        paragraph(" ".join([f"{_headline(summary)}: {_choice(summary)}", *cautions])),
        as_text(_scores(selection)),
        as_text(_profiles(summary, _MOST_CLASSES, 72, "{} {:4.0%}")),
        describe_roles(summary["columns"]),
    ]
    rows = Grouping(best.labels_, range(best.n_classes), certainty, "class")
    figures = [sections.points(data, rows)]
    page = [
        *[Section("A provisional answer", "\n\n".join(cautions), warning=True)] * bool(cautions),
        *_answer_and_choice(summary, selection),
        sections.least_certain(rows, "row", sections.first_cells(file.frame, data), figures),
        sections.columns_used(summary["columns"]),
    ]
    return run.result(
        summary,
        settings | asdict(columns) | asdict(reading),
        "\n\n".join(paragraphs),
        {CLUSTERS: lambda path: write_clusters(path, file.as_typed, best.labels_, certainty)},
        page,
    )


def _parse_sizes(text: str) -> list[int]:
    sizes: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,6})(?:(?:-|:|\.\.)(\d{1,6}))?\s*", part)
        low, high = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= low <= high <= MAX_CLASSES:
            raise InputError(
                f"--classes must be numbers from 1 to {MAX_CLASSES}, such as 3, 1-6 or 2,4,8, "
                f"not {text!r}."
            )
        sizes.update(range(low, high + 1))
    return sorted(sizes)


def _summary(selection: Selection, certainty: np.ndarray) -> dict[str, Any]:
    best = selection.best
    profiles: dict[str, dict[Any, Any]] = {name: {} for name in best.coding_.levels}
    for (name, level), row in zip(best.profiles_.index, best.profiles_.to_numpy(), strict=True):
        profiles[name][level] = row
    return {
        "n_items": len(best.labels_),
        "n_clusters": best.n_classes,
        "cluster_sizes": np.bincount(best.labels_, minlength=best.n_classes),
        "mean_certainty": certainty.mean(),
        "criterion": selection.criterion,
        **selection.table.loc[best_row(selection.table, selection.criterion)].to_dict(),
        "weights": best.weights_,
        "profiles": profiles,
        "models": selection.table,
    }


def _answer_and_choice(summary: dict[str, Any], selection: Selection) -> list[Section]:
    """The page's first sections."""
    profiles, scores = _profiles(summary, _MOST_ON_PAGE, 160, "{} ({:.0%})"), _scores(selection)
    figure = sections.profiles(Profiles.of_classes(selection.best))
    criteria = sections.chart("criteria", _CRITERIA, selection, size=(8, 3.2))
    terms = (
        f"The criterion {selection.criterion} {_MEANINGS[selection.criterion]}. With dispersion "
        f"{summary['dispersion']}, {_DISPERSIONS[summary['dispersion']]}."
    )
    return [
        replace(
            profiles,
            title=_headline(summary),
            text=f"{_CLASS}\n\n{profiles.text}",
            figures=[figure],
        ),
        replace(
            scores,
            text=f"The choice: {_choice(summary)}\n\n{terms}\n\n{scores.text}",
            figures=[criteria] * (selection.table["n_classes"].nunique() > 1),
        ),
    ]


def _headline(summary: dict[str, Any]) -> str:
    k = summary["n_clusters"]
    return f"{k} class{'es' * (k > 1)} among {counted(summary['n_items'], 'row')}"


def _choice(summary: dict[str, Any]) -> str:
    return (
        f"of {counted(len(summary['models']), 'model')}, {summary['criterion']} prefers dispersion "
        f"{summary['dispersion']}{' with equal weights' * bool(summary['equal_weights'])}. "
        f"A row's class has probability {summary['mean_certainty']:.2f} on average."
    )


def _cautions(summary: dict[str, Any], sizes: list[int]) -> list[str]:
    k, sentences = summary["n_clusters"], []
    if k == sizes[-1] and len(sizes) > 1:
        sentences.append(
            f"{k} is the most classes tried: raise --classes to see if more are better."
        )
    if not summary["identified"]:
        sentences.append(
            "NOT IDENTIFIED: these variables cannot determine so many parameters, so other "
            "classes fit as well. Try fewer classes or more variables."
        )
    return sentences


def _scores(selection: Selection) -> Section:
    """The best model for each number of classes."""
    scores = ["log_likelihood", "aic", "bic", "bic_modes", "icl", "il"]
    chosen, rows = best_row(selection.table, selection.criterion), []
    for _, row in leaders(selection).iterrows():
        rows.append(
            [
                f"{row.n_classes} {row.dispersion}{' =' * bool(row.equal_weights)}"
                f"{' !' * (not row.identified)}{' *' * (row.name == chosen)}",
                f"{row.n_continuous}+{row.n_discrete}",
                *(f"{row[name]:.1f}" for name in scores),
                "" if pd.isna(row.entropy) else f"{row.entropy:.2f}",
            ]
        )
    header = ["classes", "params", "loglik", *scores[1:], "entropy"]
    marks = {"*": "chosen", "=": "equal weights", "!": "not identified"}
    key = [
        f"{mark} {meaning}" for mark, meaning in marks.items() if any(mark in r[0] for r in rows)
    ]
    return Section(
        "How many classes",
        "The best model for each number of classes; larger scores are better:",
        tabulated(header, rows),
        note=f"{'; '.join(key)}; params: continuous + discrete",
    )


def _profiles(summary: dict[str, Any], most: int, line: int, cell: str) -> Section:
    """The likeliest level of each variable in the `most` first classes, in `line` characters."""
    shown = range(min(summary["n_clusters"], most))
    rows = [
        ["rows", *(f"{summary['cluster_sizes'][k]:,}" for k in shown)],
        ["weight", *(f"{summary['weights'][k]:.2f}" for k in shown)],
    ]
    if "intervals" in summary:
        errors = summary["intervals"]["weights"].standard_error
        rows.append(["its standard error", *(f"{errors[k]:.2f}" for k in shown)])
    width = max(8, line // len(shown) - 7)
    for name, levels in list(summary["profiles"].items())[:_MOST_VARIABLES]:
        modes = pd.DataFrame(levels).idxmax(axis=1)[: len(shown)]
        cells = [
            cell.format(shortened(mode, width), levels[mode][k]) for k, mode in enumerate(modes)
        ]
        rows.append([shortened(name, 24), *cells])
    return Section(
        "What the classes are like",
        "The likeliest answers in each class; summary.json has the whole profiles:",
        tabulated(["class", *shown], rows),
    )
