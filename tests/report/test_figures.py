import io
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import partita
from partita import plot
from partita.report.canvas import as_svg
from partita.report.colours import colour, marker
from partita.report.profiles import Profiles
from tests.evidence.simulated import answers

TRUTH = np.repeat([0, 1, 2], [30, 20, 10])


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def draws():
    """Item 0 is in cluster 1 in 30% of the draws. In 10%, four of cluster 1 split off."""
    labels = np.tile(TRUTH, (100, 1))
    labels[:30, 0] = 1
    labels[90:, 30:34] = 3
    return partita.Draws(labels.reshape(2, 50, -1))


@pytest.fixture(scope="module")
def table():
    cells = np.random.default_rng(0).normal(size=(60, 4))
    cells[:, 1] += 9 * (TRUTH == 1)
    cells[:, 3] += 9 * (TRUTH == 2)
    return pd.DataFrame(cells, columns=list("abcd"))


def ticks(labels):
    return [label.get_text() for label in labels]


def spans(collection):
    """The left, right, bottom and top of each polygon."""
    return np.array([path.get_extents().get_points().T.ravel() for path in collection.get_paths()])


def test_clusters_shows_the_columns_that_matter_and_rings_the_doubtful(ax, table, draws):
    assert plot.clusters(table, partita.estimate(draws), ax=ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "d")
    *groups, rings = ax.lines
    for k, line in enumerate(groups):
        np.testing.assert_array_equal(line.get_xydata(), table[["b", "d"]][k == TRUTH])
    np.testing.assert_array_equal(rings.get_xydata(), table[["b", "d"]][:1])


def test_a_model_brings_its_columns_and_leaves_out_its_empty_rows(ax, table):
    table = table.assign(name=[f"P{i}" for i in range(60)])
    table.iloc[5, :4] = np.nan
    model = partita.BayesianMixture(random_state=0).fit(table)
    for clustering in (model, model.estimate_, model.labels_):
        ax = plot.clusters(table, clustering, ["a", "c"], Figure().subplots())
        for k, line in enumerate(ax.lines[: model.n_clusters_]):
            np.testing.assert_array_equal(line.get_xdata(), table.a[model.labels_ == k])
    ax = plot.profiles(model, Figure().subplots())
    assert ticks(ax.get_yticklabels()) == list("abcd")
    means = table.b.groupby(model.labels_).mean().drop(-1)
    drawn = [line.get_xdata()[1] for line in ax.lines[1::2]]
    assert np.corrcoef(means, drawn)[0, 1] == pytest.approx(1)
    ax = plot.traces(model, trace="log_posterior", ax=Figure().subplots())
    assert len(ax.lines) == 4


def test_blends_part_clusters_that_no_two_columns_do(ax):
    labels = np.repeat([0, 1], 150)
    cells = np.random.default_rng(0).normal(size=(300, 500))
    cells[:, :40] += labels[:, None]
    first, second = (line.get_xdata() for line in plot.clusters(cells, labels, ax=ax).lines)
    assert "blend" in ax.get_xlabel()
    assert abs(first.mean() - second.mean()) > 5 * first.std()


@pytest.mark.parametrize(
    "table",
    [
        {"x": np.arange(60.0) + 0.5},
        {"answer": np.array(["a", "b", "c"])[TRUTH]},
        {name: np.array(["a", "b", None])[(TRUTH + j) % 3] for j, name in enumerate("pqr")},
        {name: 1e200 * np.sin(np.arange(60.0) * j) for j, name in enumerate("pqr", 1)},
    ],
)
@pytest.mark.parametrize("labels", [TRUTH, np.zeros(60, int), np.arange(60)])
def test_every_row_is_drawn_whatever_the_columns_and_clusters(ax, table, labels):
    points = np.vstack([line.get_xydata() for line in plot.clusters(table, labels, ax=ax).lines])
    assert len(np.unique(points, axis=0)) == 60
    assert np.isfinite(points).all()


def test_a_sample_of_many_rows_keeps_the_small_clusters(ax):
    chances = np.random.default_rng(0).random(99_996)  # the seed that most simulations use
    labels = np.r_[chances > 0.7, 2, 2, 2, 3]
    plot.clusters(np.random.default_rng(0).normal(size=(100_000, 2)), labels, ax=ax)
    drawn = [len(line.get_xdata()) for line in ax.lines]
    assert drawn[:2] == pytest.approx(np.bincount(labels)[:2] / 50, abs=1)
    assert drawn[2:] == [3, 1]
    assert "of the 100,000 rows" in ax.get_xlabel()


def test_forty_clusters_each_have_their_own_look():
    assert len({(colour(k), marker(k)) for k in range(40)}) == 40


def test_similarity_is_the_matrix_in_order_of_cluster(ax, draws):
    order = np.random.default_rng(0).permutation(60)
    plot.similarity(draws.labels[:, order], np.array(["x", "y", "z"])[TRUTH][order], ax)
    together = (draws.labels[:, :, None] == draws.labels[:, None, :]).mean(axis=0)
    central_first = np.r_[1:30, 0, 34:50, 30:34, 50:60]
    expected = together[np.ix_(central_first, central_first)]
    np.testing.assert_allclose(ax.images[0].get_array(), expected)
    assert dict(zip(ticks(ax.get_xticklabels()), ax.get_xticks(), strict=True)) == {
        "x": 15,
        "y": 40,
        "z": 55,
    }


def test_similarity_samples_many_items(ax):
    labels = np.arange(200_000) % 2
    assert len(plot.similarity([labels, labels], labels, ax).images[0].get_array()) < 450


def test_n_clusters_has_a_bar_for_each_number(ax, draws):
    bars = spans(plot.n_clusters(draws, ax).collections[0])
    np.testing.assert_allclose(bars, [[2.6, 3.4, 0, 0.9], [3.6, 4.4, 0, 0.1]])


def test_certainty_falls_within_each_cluster(ax, draws):
    outlines = plot.certainty(draws, TRUTH, ax).collections[0].get_paths()
    heights = np.concatenate([outline.vertices[1:-2:2, 1] for outline in outlines])
    np.testing.assert_allclose(heights, [1] * 29 + [0.7] + [1] * 16 + [0.9] * 4 + [1] * 10)


def test_the_ball_shows_who_moves_at_each_bound(ax, draws):
    _, join, leave = map(spans, plot.credible_ball(draws, TRUTH, ax=ax).collections[:3])
    np.testing.assert_allclose(join, [[29, 30, -0.38, 0.38]])
    np.testing.assert_allclose(leave, [[46, 50, 0.62, 1.38], [46, 50, 1.62, 2.38]])


def test_traces_are_the_distances_chain_by_chain(ax, draws):
    drawn = np.concatenate([line.get_ydata() for line in plot.traces(draws, TRUTH, ax=ax).lines])
    expected = [partita.distance(draw, TRUTH) for draw in draws.labels]
    np.testing.assert_allclose(drawn, expected, atol=1e-9)


def test_criteria_and_class_profiles_are_the_selections(ax):
    rows, _ = answers(200, [3] * 6, [0.6, 0.4], seed=0)
    selection = partita.select_latent_classes(rows, [1, 2, 3], "free", random_state=0)
    for line in plot.criteria(selection, ax).lines:
        scores = selection.table[line.get_label()]
        np.testing.assert_allclose(line.get_ydata(), scores - scores.max())
    dots = plot.profiles(selection, Figure().subplots()).lines[1::2]
    np.testing.assert_allclose(np.array([d.get_xdata() for d in dots]).T, selection.best.profiles_)
    points = plot.clusters(rows, selection, ax=Figure().subplots()).lines[:2]
    assert [len(p.get_xdata()) for p in points] == np.bincount(selection.best.labels_).tolist()


def test_profiles_of_many_clusters_are_shades_of_the_columns_that_differ(ax):
    means = np.random.default_rng(0).normal(size=(500, 40))
    means[100:130] *= 10
    names, is_share = np.array([f"g{j}" for j in range(500)]), np.zeros(500, bool)
    found = Profiles(names, names, is_share, means, means - 1, means + 1, np.ones(40), "cluster")
    shades = plot.profiles(found, ax).images[0].get_array()
    np.testing.assert_array_equal(shades.argsort(axis=1), means[100:130].argsort(axis=1))


def test_users_text_stays_text_and_the_settings_stay_the_users(ax):
    names = ["_first", r"$\frac{$", "<b>\x01"]
    table = {"$x$": np.arange(60) / 7, "体重" + "g" * 500: np.sin(np.arange(60))}
    labels = np.array(names)[TRUTH]
    with matplotlib.rc_context({"text.usetex": True}):
        before = dict(dict.items(matplotlib.rcParams))
        svg = as_svg(lambda ax: plot.clusters(table, labels, ax=ax), (8, 4), (1, 1)).decode()
        assert dict(dict.items(matplotlib.rcParams)) == before
    for text in ("_first<", r">$\frac{$<", r">&lt;b&gt;\x01<"):
        assert svg.count(text) == 2  # in the legend, and on the cluster
    assert ">$x$<" in svg
    assert ">体重" in svg
    assert "g" * 50 not in svg


def test_with_no_axes_a_figure_is_made(draws):
    from matplotlib import pyplot

    figure = plot.n_clusters(draws).figure
    figure.savefig(file := io.BytesIO(), format="png")
    pyplot.close(figure)
    assert file.getvalue().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t, d: plot.clusters(t, TRUTH[1:]), "has 60 rows"),
        (lambda t, d: plot.clusters(t, d), "one label for each row"),
        (lambda t, d: plot.clusters(partita.estimate(d), t), "table first"),
        (lambda t, d: plot.clusters(t, TRUTH, ["a", "z"]), "Unknown column 'z'"),
        (lambda t, d: plot.clusters(t, TRUTH, list("abc")), "one or two"),
        (lambda t, d: plot.similarity(partita.BayesianMixture()), "not fitted"),
        (lambda t, d: plot.certainty(d, TRUTH[1:]), "59 items"),
        (lambda t, d: plot.traces(d, trace="energy"), "Unknown trace"),
        (lambda t, d: plot.profiles(d), "Give a fitted"),
        (lambda t, d: plot.criteria(t), "select_latent_classes"),
        (lambda t, d: plot.evidence(t), "modal_evidence"),
        (lambda t, d: plot.n_clusters(d, ax=Figure()), "one Matplotlib Axes"),
    ],
)
def test_bad_input(table, draws, call, message):
    with pytest.raises(partita.InputError, match=message):
        call(table, draws)


def test_the_example_in_the_docs_draws_the_pictured_columns(monkeypatch, capsys):
    monkeypatch.chdir(Path(__file__).parents[2])
    exec(Path("docs/figures.md").read_text("utf-8").split("```")[1].removeprefix("python"), {})
    assert capsys.readouterr().out == "bill_length_mm bill_depth_mm\n"
