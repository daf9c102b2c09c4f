"""Write reference.md from the code: `python docs/reference.py`."""

import inspect
from collections import defaultdict
from pathlib import Path

import partita

PAGE = Path(__file__).with_suffix(".md")
HEAD = """\
# Reference

Every public name, as an attribute of `partita`. `help()` on one gives its definition, its options
and an example. The commands are in [The command line](command-line.md).
`python docs/reference.py` writes this page from the code.
"""
SECTIONS = {
    "partitions": "Partitions",
    "posterior": "Draws",
    "mixtures": "Mixtures",
    "evidence": "Evidence and latent classes",
    "tables": "Columns",
    "studies": "Sensitivity and studies",
    "io": "Files",
    "report": "Plots",
    "runtime": "Errors",
}
METHODS = {
    "Draws": "from_probabilities",
    "BayesianMixture": "fit predict predict_proba score_samples score",
    "LatentClassModel": "fit predict predict_proba score_samples score criteria bootstrap",
    "DirichletProcess": "simulate draw_alpha",
}


def public():
    """Each public function and class with its name, and the methods meant for users."""
    for name in partita.__all__:
        value = getattr(partita, name)
        if not inspect.ismodule(value):
            yield name, value
            for inner in METHODS.get(name, "").split():
                yield f"{name}.{inner}", getattr(value, inner)
            continue
        for inner, function in inspect.getmembers(value, inspect.isfunction):
            if function.__module__ == value.__name__ and not inner.startswith("_"):
                yield f"{name}.{inner}", function


def row(name, value):
    summary = " ".join(inspect.getdoc(value).split("\n\n")[0].split()).replace("|", "\\|")
    if inspect.isclass(value) and issubclass(value, BaseException):
        return f"| `{name}` | {summary} |"
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return f"| `{name}{inspect.Signature(bare)}` | {summary} |"


def page():
    rows = defaultdict(list)
    for name, value in sorted(public(), key=lambda entry: entry[0].lower()):
        owner = getattr(partita, name.partition(".")[0])
        module = owner.__name__ if inspect.ismodule(owner) else owner.__module__
        rows[SECTIONS[module.split(".")[1]]].append(row(name, value))
    tables = [
        "\n".join([f"## {section}", "", "| Name | What it is |", "|---|---|", *rows[section], ""])
        for section in SECTIONS.values()
    ]
    return "\n".join([HEAD, *tables])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
