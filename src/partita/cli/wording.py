"""A clustering's summary in plain words, as sections for the terminal and the page."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from partita.cli.terminal import columns
from partita.posterior.diagnostics import MAX_RHAT, MIN_ESS
from partita.report.page import Section, cell_text
from partita.report.text import shortened

Summary = Mapping[str, Any]

_WIDTH = 88
_MOST_CLUSTERS, _MOST_COUNTS = 20, 8  # shown in a table; summary.json has them all


def describe(summary: Summary, noun: str, remedy: str) -> str:
    """The answer first, unless the draws have not converged: then that comes first."""
    answer = clusters(summary, noun)
    sections = [
        answer,
        *groups(summary),
        doubt(summary, noun),
        ball(summary),
        number_of_clusters(summary),
        *alternatives(summary, noun),
    ]
    paragraphs = [f"{answer.title}.", *map(as_text, sections)]
    verdict = convergence(summary, remedy)
    paragraphs.insert(0 if verdict.warning else len(paragraphs), as_text(verdict))
    return "\n\n".join(paragraphs)


def as_text(section: Section) -> str:
    """A section's text, table and note, for the terminal."""
    lines = ["\n\n".join(map(paragraph, section.text.split("\n\n")))]
    if section.table is not None:
        rows = (map(cell_text, row) for row in section.table.itertuples(index=False))
        lines.append(columns(list(section.table.columns), map(list, rows)))
    lines += [paragraph(note, indent="  ") for note in section.note.split("\n\n")]
    return "\n".join(filter(None, lines))


def with_titles(sections: Iterable[Section]) -> str:
    """Sections for the terminal, each under its title."""
    return "\n\n".join(f"{paragraph(one.title + '.')}\n{as_text(one)}".rstrip() for one in sections)


def tabulated(header: Sequence[object], rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    """A section's table."""
    return pd.DataFrame(list(rows), columns=list(header), dtype=object)


def counted(n: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def paragraph(text: str, indent: str = "") -> str:
    """`text` broken into lines that suit a terminal."""
    lines = textwrap.wrap(
        text, _WIDTH - len(indent), break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(indent + line for line in lines)


def percent(share: float) -> str:
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def clusters(summary: Summary, noun: str, most: int = _MOST_CLUSTERS) -> Section:
    """The answer as a title, and a table of the `most` largest clusters."""
    n_main = summary["n_main_clusters"]
    rows = [
        [
            k,
            f"{summary['cluster_sizes'][k]:,}",
            f"{summary['cluster_stability'][k]:.2f}",
            percent(summary["cluster_certainty"][k]),
            f"{summary['cluster_n_doubtful'][k]:,}",
        ]
        for k in range(min(n_main, most))
    ]
    found, notes = counted(n_main, "cluster"), []
    if n_main > most:
        notes.append(f"... and {n_main - most:,} more, in summary.json")
    if summary["n_outliers"]:
        found += f" and {counted(summary['n_outliers'], 'outlier')}"
        last = summary["n_clusters"] - 1
        which = f"Cluster {last} is" if last == n_main else f"Clusters {n_main} to {last} are"
        notes.append(f"{which} the outliers: a lone {noun} or two.")
    title = f"{found} among {counted(summary['n_items'], noun)}"
    if summary.get("n_groups", n_main) < n_main:
        title += f", in {counted(summary['n_groups'], 'group')}"
    return Section(
        title,
        table=tabulated(["cluster", f"{noun}s", "stability", "certainty", "doubtful"], rows),
        note="\n\n".join(notes),
    )


def groups(summary: Summary) -> list[Section]:
    """Which of a table's clusters are only pieces of one hump, where it has several."""
    main = summary.get("cluster_groups", [])[: summary["n_main_clusters"]]
    if len(main) < 2:
        return []
    title, n_groups = "Are the clusters separate?", summary["n_groups"]
    if n_groups == len(main):
        return [Section(title, "The clusters are separate: the rows thin out between any two.")]
    if n_groups == 1:
        verdict = (
            "These clusters may be only pieces of one population: the rows do not clearly thin out "
            "between them. The column group of clusters.csv joins them all."
        )
        return [Section(title, verdict)]
    rows = [
        [g, f"{size:,}", shortened(" ".join(str(k) for k, of in enumerate(main) if of == g), 60)]
        for g, size in enumerate(summary["group_sizes"][:_MOST_CLUSTERS])
    ]
    verdict = (
        "Some clusters may be only pieces of one population: the rows do not clearly thin out "
        "between them. The column group of clusters.csv joins them."
    )
    return [Section(title, verdict, tabulated(["group", "rows", "clusters"], rows))]


def doubt(summary: Summary, noun: str) -> Section:
    """What certainty and stability mean, and how many items are doubtful."""
    n_doubtful = summary["n_doubtful"]
    doubtful = counted(n_doubtful, noun) if n_doubtful else f"no {noun}"
    return Section(
        "How sure the clusters are",
        f"Certainty is how often the draws keep {'an' if noun[0] in 'aeiou' else 'a'} {noun} in "
        f"its cluster. It is {percent(summary['mean_certainty'])} on average, and {doubtful} "
        f"{'are' if n_doubtful > 1 else 'is'} doubtful (under {summary['doubtful_below']:.0%}). "
        "Stability is how well a cluster recurs as a whole, from 0 to 1.",
    )


def ball(summary: Summary) -> Section:
    """The credible ball."""
    ball = summary["credible_ball"]
    fewest, most = ball["coarsest"]["n_clusters"], ball["finest"]["n_clusters"]
    level = f"{100 * ball['level']:g}%"
    if ball["radius"] < 1e-12:
        verdict = f"At least {level} of the draws are exactly this clustering"
    else:
        span = counted(most, "cluster") if fewest == most else f"from {fewest} to {most} clusters"
        verdict = f"The {level} of the draws that are most like this clustering have {span}"
    return Section(
        "How different the clustering could be",
        f"{verdict} (the credible ball: radius {ball['radius']:.3f}; expected "
        f"{summary['loss']} loss {summary['expected_loss']:.3f}).",
    )


def number_of_clusters(summary: Summary) -> Section:
    """The likeliest numbers of clusters."""
    posterior = summary["n_clusters_posterior"]
    shown = sorted(sorted(posterior, key=posterior.get, reverse=True)[:_MOST_COUNTS])
    shares = {str(k): posterior[k] for k in shown}
    if len(shown) < len(posterior):
        shares["other"] = 1 - sum(shares.values())
    return Section(
        "How many clusters",
        "The number of clusters in a draw, counting even the smallest:",
        tabulated(["clusters", *shares], [["probability", *map(percent, shares.values())]]),
    )


def alternatives(summary: Summary, noun: str) -> list[Section]:
    """The core and the representatives, where they were asked for."""
    sections = [_core(summary, noun)] if "credible_core" in summary else []
    if "representatives" in summary:
        sections.append(_representatives(summary["representatives"]))
    return sections


def _core(summary: Summary, noun: str) -> Section:
    core = summary["credible_core"]
    return Section(
        "What the draws agree on",
        f"The core: {percent(core['probability'])} of the draws put {core['n_items']:,} of the "
        f"{counted(summary['n_items'], noun)} in exactly the same "
        f"{counted(core['n_clusters'], 'cluster')} (the column core of clusters.csv).",
    )


def _representatives(found: Summary) -> Section:
    rows = [
        [f"representative_{number}", percent(weight), found["n_clusters"][number]]
        for number, weight in enumerate(found["weights"])
    ]
    return Section(
        "Rival clusterings",
        "Rival clusterings, each weighted by the draws that are nearest to it:",
        tabulated(["column of clusters.csv", "weight", "clusters"], rows),
    )


def convergence(summary: Summary, remedy: str) -> Section:
    """The verdict on the chains, which is a warning unless they have converged."""
    rhat, ess = summary["diagnostics"]["max_rhat"], summary["diagnostics"]["min_ess"]
    sample = f"{counted(summary['n_draws'], 'draw')} in {counted(summary['n_chains'], 'chain')}"
    if summary["converged"]:
        caution = " One chain can miss a rival clustering." if summary["n_chains"] == 1 else ""
        return Section(
            "Convergence",
            f"Converged: the {sample} are worth about {ess:,.0f} independent ones, and R-hat is "
            f"{rhat:.2f}.{caution}",
        )
    faults = []
    if rhat > MAX_RHAT:
        who = "the chains" if summary["n_chains"] > 1 else "the two halves of the chain"
        value = "infinite" if math.isinf(rhat) else f"{rhat:.3f}"
        faults.append(f"{who} disagree (R-hat is {value}, and should be at most {MAX_RHAT})")
    if ess < MIN_ESS:
        faults.append(
            f"the {sample} are worth only {counted(int(ess), 'independent draw')} "
            f"(at least {MIN_ESS} are needed)"
        )
    reason = ", and ".join(faults) or f"the chains are too short to judge ({sample})"
    text = f"NOT CONVERGED, so treat what follows as provisional: {reason}. {remedy}"
    return Section("A provisional answer", text, warning=True)
