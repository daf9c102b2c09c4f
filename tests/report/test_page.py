import base64
import json
import re
import shlex
import shutil
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import partita
from partita.cli import main

SCRIPT, IMAGE = "<script>alert(1)</script>", "<img src=x onerror=alert(2)>"
COMMANDS = {
    "cluster": (["-it's.csv", "--compare", IMAGE, "--ignore", "pay", "--no-transform"], 7),
    "summarize": (["draws.csv", "--loss", "binder", "--header", "--seed", "3"], 5),
    "classes": (["-it's.csv", "--classes", "1-3", "--criterion", "bic", "--ignore", "pay"], 3),
    "evidence": (["-it's.csv", "--missing=-9", "--missing", "n k", "--ignore", "pay"], 1),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each command's result, for files whose names, columns and cells are awkward."""
    folder, rng = tmp_path_factory.mktemp("private"), np.random.default_rng(0)
    truth = np.arange(80) % 2
    names = [SCRIPT, r"$\frac{$", "_体重", "long" * 200]
    table = pd.DataFrame(rng.normal(3 * truth[:, None], size=(80, 4)), columns=names)
    table[IMAGE] = np.array([SCRIPT, "</td>{{ 1 + 1 }}"])[truth]
    table.assign(pay=987_654 + np.arange(80)).to_csv(folder / "-it's.csv", index=False)
    draws = np.where(rng.random((200, 80)) < 0.005, 2, truth)
    draws[::2, 0] = 1
    items = [IMAGE, *(f"{i}th" for i in range(79))]
    pd.DataFrame(draws, columns=items).to_csv(folder / "draws.csv", index=False)
    for command, ((file, *options), _) in COMMANDS.items():
        assert main([command, str(folder / file), *options, "-o", str(folder / command)]) == 0
    return folder


def figures(page):
    return [base64.b64decode(svg) for svg in re.findall('src="data:[^,]*,([^"]*)"', page)]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_page_keeps_paths_and_ignored_cells_to_itself(folder, command):
    page = (folder / command / "report.html").read_text("utf-8")
    drawn = [ElementTree.fromstring(svg) for svg in figures(page)]
    assert len(drawn) == COMMANDS[command][1]
    words = re.sub('"data:[^"]*"', "", page) + " ".join("".join(svg.itertext()) for svg in drawn)
    assert not re.search(r"private|987,?[67]", words)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_last_section_repeats_the_run(folder, command, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    page = Path(command, "report.html").read_text("utf-8")
    program, *words = shlex.split(unescape(re.findall("<code>(.*)</code>", page)[-1]))
    assert (program, main([*words, "--json", "--no-report"])) == ("partita", 0)
    again = json.loads(capsys.readouterr().out)
    first = json.loads(Path(command, "summary.json").read_text())
    assert set(first.pop("files")) - set(again.pop("files")) == {"report.html"}
    for summary in (first, again):
        del summary["input"]
        summary.pop("source", None)
    assert again == first


def test_chromium_shows_every_figure_and_runs_and_fetches_nothing(folder):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        # The escaping must hold by itself, without the page's content security policy.
        page = browser.new_page(
            offline=True, bypass_csp=True, viewport={"width": 400, "height": 800}
        )
        events = []
        page.on("request", lambda r: r.url.startswith("data:") or events.append(r.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda happening: events.append(happening))
        for command, (_, n_figures) in COMMANDS.items():
            events.clear()
            page.goto(url := (folder / command / "report.html").as_uri())
            assert events == [url]
            shown = page.evaluate("[...document.images].map(i => i.naturalWidth > 0 && !!i.alt)")
            assert shown == [True] * n_figures
            assert page.locator("script").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 400
            assert IMAGE in page.inner_text("main")
            answer = page.locator("section:not(.warning) h2").first.inner_text()
            assert re.match(r"\d (clusters|classes) .*among 80|The data favour", answer)
        browser.close()


@pytest.mark.filterwarnings("default:A figure is missing")
def test_a_figure_that_fails_is_told_of_and_costs_nothing_else(folder, monkeypatch, capsys):
    monkeypatch.setattr(partita.plot, "traces", lambda *_, **__: 1 / 0)
    assert main(["summarize", str(folder / "draws.csv"), "-o", str(folder / "failed")]) == 0
    assert "A figure is missing from the report: ZeroDivisionError" in capsys.readouterr().err
    page = (folder / "failed" / "report.html").read_text("utf-8")
    assert (len(figures(page)), page.count("could not be drawn")) == (4, 1)
    assert len(pd.read_csv(folder / "failed" / "clusters.csv")) == 80


def test_the_page_for_many_items_is_small(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 5, 100_000)
    draws = np.where(rng.random((10, 100_000)) < 0.02, 5, truth)
    np.save(tmp_path / "draws.npy", draws.astype(np.uint8))
    assert main(["summarize", str(tmp_path / "draws.npy"), "-o", str(tmp_path / "out")]) == 0
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "could not be drawn" not in page
    assert len(page) < 1e6
