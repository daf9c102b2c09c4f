"""The manual's examples run, its links resolve, and its reference matches the code."""

import importlib.util
import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import partita
from partita.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("*.md")) + sorted(ROOT.glob("docs/*.md"))
RUN = """README draws mixtures columns model-choice sensitivity
    tutorial-table tutorial-draws tutorial-survey"""
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Work where the examples are, beside files such as the samplers write."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for chain, z in enumerate(np.random.default_rng(0).integers(1, 3, (2, 20, 3)), 1):
        np.savetxt(f"stan_{chain}.csv", z, "%d", ",", header="z.1,z.2,z.3", comments="")
        np.savetxt(f"CODAchain{chain}.txt", np.c_[np.tile(range(1, 21), 3), z.T.ravel()], "%d")
    Path("CODAindex.txt").write_text("z[1] 1 20\nz[2] 21 40\nz[3] 41 60\n")


def commands(block):
    found = re.findall(r"^(?:\$ |.* && )?partita (.*)", block.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


def run(page):
    """Run a page's examples in order, but for sections that need a package that is absent."""
    penguins = partita.read_table("examples/penguins.csv").dropna().assign(rating=1.5)
    names = {"partita": partita, "frame": penguins, "table": penguins, "new_rows": penguins[:3]}
    for section in re.split(r"^## ", page.read_text("utf-8"), flags=re.MULTILINE):
        if not all(map(importlib.util.find_spec, re.findall(r"^import (\w+)", section, re.M))):
            continue
        for language, block in BLOCK.findall(section):
            if language == "python":
                exec(block, names)
            elif language == "console":
                for arguments in commands(block):
                    assert main(arguments) == 0, arguments
    return names


def check_table(names, printed):
    assert "3 clusters among 342 rows" in printed
    assert names["saved"].predict(names["new_rows"]).tolist() == [0, 1]


def check_draws(names, printed):
    assert partita.distance(np.repeat([0, 1, 2], [40, 30, 20]), names["best"].labels, "ari") < 0.2


def check_survey(names, printed):
    assert (names["model"].n_classes, names["model"].dispersion) == (3, "shared")
    assert "3 classes among 600 rows" in printed


CLAIMS = {
    "tutorial-table": check_table,
    "tutorial-draws": check_draws,
    "tutorial-survey": check_survey,
}


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", [p for p in PAGES if p.stem in RUN.split()], ids=lambda p: p.stem)
def test_the_examples_run_and_show_what_the_text_says(page, capsys):
    names = run(page)
    if page.stem in CLAIMS:
        CLAIMS[page.stem](names, capsys.readouterr().out)


def test_every_command_shown_has_its_options(capsys):
    helps = {}
    for page in PAGES:
        for _, block in BLOCK.findall(page.read_text("utf-8")):
            for command, *arguments in commands(block):
                if command not in helps:
                    assert main([command, "--help"]) == 0
                    helps[command] = re.findall(r"--[\w-]+", capsys.readouterr().out)
                options = re.findall(r"--[\w-]+", " ".join(arguments))
                assert {*options} <= {"--help", *helps[command]}, (page.name, command)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "code", BLOCK.sub("", page.read_text("utf-8")))
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_reference_is_that_of_the_code():
    written = runpy.run_path(str(ROOT / "docs/reference.py"))["page"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == written, "Run docs/reference.py."


def test_the_equivalents_of_r_name_what_exists():
    rows = re.findall(r"\| ([^|]*) \|$", (ROOT / "docs/from-r.md").read_text("utf-8"), re.MULTILINE)
    called = set(re.findall(r"[` =]([A-Za-z_]+)[.(]", " ".join(rows)))
    assert len(called) > 15
    assert called <= {"range", *partita.__all__}
