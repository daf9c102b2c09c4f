"""`partita evidence`: the modal model's exact evidence and its BICs."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from partita.cli import sections
from partita.cli.columns import COLUMNS, Columns, describe_roles, roles
from partita.cli.options import COMMON, READING, Common, Reading
from partita.cli.run import Result, Run
from partita.cli.wording import as_text, counted, paragraph, tabulated
from partita.evidence.modal import ModalEvidence, modal_evidence
from partita.report.page import Section
from partita.report.text import shortened
from partita.runtime.progress import task
from partita.tables.items import as_item_table

_MOST_MODES = 12  # printed, least certain first; summary.json has them all
_SCORES = (
    "il bic1 bic2 bic3 log_likelihood epsilon epsilon_mean "
    "multinomial_il multinomial_bic multinomial_log_likelihood log_bayes_factor"
)
_MODELS = (
    "In the modal model each variable has one usual level, its mode, and all stray from their "
    "modes at one error rate. The multinomial gives every level a probability of its own. A log "
    "Bayes factor over 3 is strong evidence."
)
_SCALE = (
    "IL, the integrated likelihood, is the log probability of the data under a model, averaged "
    "over its parameters. Each BIC approximates it."
)
_ERRORS = "How far each BIC is from the modal model's exact IL. Nearer to 0 is better."


def evidence(
    table: Path,
    /,
    *,
    bins: int = 2,
    check: bool = False,
    columns: Columns = COLUMNS,
    reading: Reading = READING,
    common: Common = COMMON,
) -> Result:
    """Compare the exact evidence of the modal model with its BIC approximations.

    Parameters
    ----------
    table
        A table with a column for each variable; - is standard input.
    bins
        The number of bins that each measurement is cut into.
    check
        Also estimate the evidence by importance sampling and by the harmonic mean.
    """
    run = Run("evidence", [table], common)
    data = columns.table(reading.open(table).frame, as_item_table)
    with task("Integrating"):
        found = modal_evidence(data, n_bins=bins)
    summary = {
        "n_items": found.n_rows,
        "n_variables": len(found.modes),
        **{name: getattr(found, name) for name in _SCORES.split()},
        "modes": found.modes.to_dict(),
        "mode_posterior": {name: {} for name in found.modes.index},
        "columns": roles(data, found.coding),
    }
    for (name, level), probability in found.mode_posterior.items():
        summary["mode_posterior"][name][level] = probability
    verdict, scores, details = _verdict(found), _scores(found), [_modes(summary)]
    if check:
        with task("Checking by Monte Carlo"):
            summary["checks"] = _checks(found, common.seed)
        details.append(_describe_checks(summary["checks"]))
    paragraphs = [
        paragraph(verdict.text),
        *map(as_text, [scores, *details]),
        describe_roles(summary["columns"]),
    ]
    page = [
        replace(verdict, text=f"{verdict.text}\n\n{_MODELS}"),
        replace(
            scores, text=_SCALE, figures=[sections.chart("evidence", _ERRORS, found, size=(8, 1.8))]
        ),
        *details,
        sections.columns_used(summary["columns"]),
    ]
    settings = {"bins": bins, "check": check} | asdict(columns) | asdict(reading)
    return run.result(summary, settings, "\n\n".join(paragraphs), sections=page)


def _checks(found: ModalEvidence, seed: int) -> dict[str, Any]:
    return {
        "importance_sampling": asdict(found.importance_sampling(random_state=seed)),
        "stabilised_harmonic_mean": asdict(found.harmonic_mean(random_state=seed)),
        "plain_harmonic_mean": asdict(found.harmonic_mean(stabilised=False, random_state=seed)),
    }


def _describe_checks(checks: dict[str, Any]) -> Section:
    rows = [
        [name.replace("_", " "), f"{e['value']:.3f}", f"{e['standard_error']:.3f}"]
        for name, e in checks.items()
    ]
    return Section(
        "Checks by Monte Carlo",
        table=tabulated(["estimate of IL", "value", "standard error"], rows),
        note="The plain harmonic mean is known to be too high, and its error too small.",
    )


def _verdict(found: ModalEvidence) -> Section:
    size = f"{counted(found.n_rows, 'row')} of {counted(len(found.modes), 'variable')}"
    factor = found.log_bayes_factor
    if abs(factor) < 1:
        title = "The data favour neither model"
        verdict = "hardly tell the modal model from the unconstrained multinomial"
    elif factor > 0:
        title = "The data favour the modal model"
        verdict = "favour the modal model over the unconstrained multinomial"
    else:
        title = "The data favour the multinomial"
        verdict = "favour the unconstrained multinomial over the modal model"
    return Section(title, f"The {size} {verdict} (log Bayes factor {abs(factor):.2f}).")


def _scores(found: ModalEvidence) -> Section:
    rows = [
        ["IL (exact)", found.il, found.multinomial_il],
        ["BIC1 (ignores the modes)", found.bic1, found.multinomial_bic],
        ["BIC2 (sums over modes)", found.bic2, None],
        ["BIC3 (log m for each mode)", found.bic3, None],
        ["log likelihood", found.log_likelihood, found.multinomial_log_likelihood],
    ]
    cells = [[name, *("" if x is None else f"{x:.3f}" for x in values)] for name, *values in rows]
    header = ["larger is better", "modal", "multinomial"]
    return Section("The evidence and its approximations", table=tabulated(header, cells))


def _modes(summary: dict[str, Any]) -> Section:
    rows = [
        (name, mode, summary["mode_posterior"][name][mode])
        for name, mode in summary["modes"].items()
    ]
    heading = f"The error rate is {summary['epsilon']:.4f}. The modes"
    if len(rows) > _MOST_MODES:
        rows = sorted(rows, key=lambda row: row[2])[:_MOST_MODES]
        heading += " that are least certain"
    cells = [[shortened(name, 60), shortened(mode, 60), f"{p:.3f}"] for name, mode, p in rows]
    return Section(
        "The modes", f"{heading}:", tabulated(["variable", "mode", "probability"], cells)
    )
