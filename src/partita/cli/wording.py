"""A clustering's summary in plain words."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

from partita.cli.terminal import columns
from partita.posterior.diagnostics import MAX_RHAT, MIN_ESS

Summary = Mapping[str, Any]

_WIDTH = 88
_MOST_CLUSTERS, _MOST_COUNTS = 20, 8  # shown in a table; summary.json has them all


def describe(summary: Summary, noun: str, remedy: str) -> str:
    """The answer first, unless the draws have not converged: then that comes first."""
    paragraphs = [
        _headline(summary, noun),
        _cluster_table(summary, noun),
        _doubt(summary, noun),
        _ball(summary),
        _number_of_clusters(summary),
    ]
    if "credible_core" in summary:
        paragraphs.append(_core(summary, noun))
    if "representatives" in summary:
        paragraphs.append(_representatives(summary["representatives"]))
    convergence = _convergence(summary, remedy)
    paragraphs.insert(len(paragraphs) if summary["converged"] else 0, convergence)
    return "\n\n".join(paragraphs)


def counted(n: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def paragraph(text: str) -> str:
    """`text` broken into lines that suit a terminal."""
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _percent(share: float) -> str:
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def _headline(summary: Summary, noun: str) -> str:
    found = counted(summary["n_main_clusters"], "cluster")
    if summary["n_outliers"]:
        found += f" and {counted(summary['n_outliers'], 'outlier')}"
    return f"{found} among {counted(summary['n_items'], noun)}."


def _cluster_table(summary: Summary, noun: str) -> str:
    n_main = summary["n_main_clusters"]
    rows = [
        [
            k,
            f"{summary['cluster_sizes'][k]:,}",
            f"{summary['cluster_stability'][k]:.2f}",
            _percent(summary["cluster_certainty"][k]),
            f"{summary['cluster_n_doubtful'][k]:,}",
        ]
        for k in range(min(n_main, _MOST_CLUSTERS))
    ]
    lines = [columns(["cluster", f"{noun}s", "stability", "certainty", "doubtful"], rows)]
    if n_main > _MOST_CLUSTERS:
        lines.append(f"  ... and {n_main - _MOST_CLUSTERS:,} more, in summary.json")
    if summary["n_outliers"]:
        last = summary["n_clusters"] - 1
        which = f"Cluster {last} is" if last == n_main else f"Clusters {n_main} to {last} are"
        lines.append(f"  {which} the outliers: a lone {noun} or two.")
    return "\n".join(lines)


def _doubt(summary: Summary, noun: str) -> str:
    n_doubtful = summary["n_doubtful"]
    doubtful = counted(n_doubtful, noun) if n_doubtful else f"no {noun}"
    return paragraph(
        f"Certainty is how often the draws keep {'an' if noun[0] in 'aeiou' else 'a'} {noun} in "
        f"its cluster. It is {_percent(summary['mean_certainty'])} on average, and {doubtful} "
        f"{'are' if n_doubtful > 1 else 'is'} doubtful (under {summary['doubtful_below']:.0%}). "
        "Stability is how well a cluster recurs as a whole, from 0 to 1."
    )


def _ball(summary: Summary) -> str:
    ball = summary["credible_ball"]
    fewest, most = ball["coarsest"]["n_clusters"], ball["finest"]["n_clusters"]
    level = f"{100 * ball['level']:g}%"
    if ball["radius"] < 1e-12:
        verdict = f"At least {level} of the draws are exactly this clustering"
    else:
        span = counted(most, "cluster") if fewest == most else f"from {fewest} to {most} clusters"
        verdict = f"The {level} of the draws that are most like this clustering have {span}"
    return paragraph(
        f"{verdict} (the credible ball: radius {ball['radius']:.3f}; expected "
        f"{summary['loss']} loss {summary['expected_loss']:.3f})."
    )


def _number_of_clusters(summary: Summary) -> str:
    posterior = summary["n_clusters_posterior"]
    shown = sorted(sorted(posterior, key=posterior.get, reverse=True)[:_MOST_COUNTS])
    shares = {str(k): posterior[k] for k in shown}
    if len(shown) < len(posterior):
        shares["other"] = 1 - sum(shares.values())
    table = columns(["clusters", *shares], [["probability", *map(_percent, shares.values())]])
    return f"The number of clusters in a draw, counting even the smallest:\n{table}"


def _core(summary: Summary, noun: str) -> str:
    core = summary["credible_core"]
    return paragraph(
        f"The core: {_percent(core['probability'])} of the draws put {core['n_items']:,} of the "
        f"{counted(summary['n_items'], noun)} in exactly the same "
        f"{counted(core['n_clusters'], 'cluster')} (the column core of clusters.csv)."
    )


def _representatives(found: Summary) -> str:
    rows = [
        [f"representative_{number}", _percent(weight), found["n_clusters"][number]]
        for number, weight in enumerate(found["weights"])
    ]
    table = columns(["column of clusters.csv", "weight", "clusters"], rows)
    return f"Rival clusterings, each weighted by the draws that are nearest to it:\n{table}"


def _convergence(summary: Summary, remedy: str) -> str:
    rhat, ess = summary["diagnostics"]["max_rhat"], summary["diagnostics"]["min_ess"]
    sample = f"{counted(summary['n_draws'], 'draw')} in {counted(summary['n_chains'], 'chain')}"
    if summary["converged"]:
        caution = " One chain can miss a rival clustering." if summary["n_chains"] == 1 else ""
        return paragraph(
            f"Converged: the {sample} are worth about {ess:,.0f} independent ones, and R-hat is "
            f"{rhat:.2f}.{caution}"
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
    return paragraph(f"NOT CONVERGED, so treat what follows as provisional: {reason}. {remedy}")
