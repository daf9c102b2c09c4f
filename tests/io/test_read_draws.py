import gzip
import json

import numpy as np
import pandas as pd
import pytest
import rdata
import xarray as xr

import partita
from partita import Draws, InputError, read_draws
from partita.io import files
from partita.io.matrix import Line, _parse_any, parse_matrix
from tests.reference import reference_file

Z = np.random.default_rng(1).integers(0, 4, (40, 12))
FRAME = pd.DataFrame(Z)
PLAIN = FRAME.to_csv(index=False, header=False)
NAMES = [f"z[{i}]" for i in range(1, 13)]
V = FRAME.set_axis([f"V{i}" for i in range(1, 13)], axis=1)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "draws"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_draws(path, **options)

    return read


def assert_same(draws, labels=Z, chain_lengths=None):
    assert np.array_equal(draws.labels, Draws(labels).labels)
    assert draws.chain_lengths == (chain_lengths or (len(labels),))


TEXTS = {
    "plain": PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "byte-order mark, CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "aligned": "  " + PLAIN.replace(",", "   "),
    "spaces after commas": PLAIN.replace(",", ", "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "empty rows": "\n" + PLAIN.replace("\n", "\n,,,\n", 3) + "\n \n",
    "title": "Draws from my sampler\n\n" + V.to_csv(index=False),
    "negative": (FRAME - 2).to_csv(index=False, header=False),
    "floats": FRAME.astype(float).to_csv(index=False, header=False, float_format="%.18e"),
    "decimal commas": V.astype(float).to_csv(index=False, sep=";", decimal=","),
    "huge": (FRAME + 2**60).to_csv(index=False, header=False),
    "text": FRAME.map("abcd".__getitem__).to_csv(index=False, header=False),
    "text with a header": V.map("abcd".__getitem__).to_csv(),
    "pandas": FRAME.to_csv(),
    "pandas, labels from 1": (FRAME + 1).to_csv(index=False),
    "write.csv": V.rename(index=str).to_csv(quoting=2),
    "write.table": V.to_csv(sep=" ", index_label=False),
    "quoted numbers as names": FRAME.rename(columns=str).to_csv(index=False, quoting=2),
    "alphabetical": V.sort_index(axis=1).to_csv(index=False),
    "unnamed index": FRAME.to_csv(header=False),
    "named index": V.to_csv(index_label="row"),
    "text index": FRAME.rename(index="draw{}".format).to_csv(header=False),
    "savetxt header": "# iter," + ",".join(NAMES) + "\n" + FRAME.to_csv(header=False),
    "ids as names": FRAME.rename(columns=lambda i: 900 - 7 * i).to_csv(index=False),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_gives_the_labels_that_were_written(read, form):
    assert_same(read(TEXTS[form]))


def test_item_names_are_kept(read):
    names = [f"patient {letter}" for letter in "abcdefghijkl"]
    draws = read(FRAME.set_axis(names, axis=1).to_csv(index=False))
    assert_same(draws)
    assert draws.items.tolist() == names


@pytest.mark.parametrize("first", [0, 1])
def test_a_first_row_of_singletons_is_asked_about(read, first):
    singletons = np.arange(first, first + 12)
    text = ",".join(map(str, singletons)) + "\n" + PLAIN
    with pytest.raises(InputError, match="--header or --no-header"):
        read(text)
    assert_same(read(text, header=True))
    assert_same(read(text, header=False), np.vstack([singletons, Z]))


def test_a_first_column_that_counts_among_the_labels_is_asked_about(read):
    labels = np.column_stack([np.arange(40), 20 * Z])
    text = pd.DataFrame(labels).to_csv(index=False, header=False)
    with pytest.raises(InputError, match="--index"):
        read(text)
    assert_same(read(text, index=True))
    assert_same(read(text, var="*"), labels)


def test_random_headerless_files_are_read_whole_or_asked_about(read):
    rng = np.random.default_rng(2)
    n_read = 0
    for _ in range(300):
        labels = rng.integers(0, rng.integers(1, 7), (rng.integers(1, 9), rng.integers(2, 7)))
        labels += rng.integers(2)
        try:
            draws = read(pd.DataFrame(labels).to_csv(index=False, header=False))
        except InputError as error:
            assert "--no-header" in str(error) or "--index" in str(error)
        else:
            assert_same(draws, labels)
            n_read += 1
    assert n_read > 250


def test_restarting_counters_give_chains(read):
    chains = pd.concat([FRAME[:25], FRAME[25:].reset_index(drop=True)])
    assert_same(read(chains.to_csv()), chain_lengths=(25, 15))
    chains.insert(0, "iteration", chains.index + 1)
    chains.insert(0, "chain", np.repeat([1, 2], [25, 15]))
    assert_same(read(chains.to_csv(header=False, index=False)), chain_lengths=(25, 15))


@pytest.mark.parametrize("marker", ["# Adaptation terminated\n", ""])
def test_stan_warmup_is_left_out(read, marker):
    table = FRAME.rename(columns=lambda i: f"z.{i + 1}").assign(lp__=-1.5, sigma=0.3)
    lines = table.to_csv(index=False).splitlines(keepends=True)
    settings = "#  num_warmup = 19\n#  save_warmup = 1\n#  thin = 2\n"
    draws = read("".join([settings, *lines[:11], marker, *lines[11:], "# Elapsed Time: 1\n"]))
    assert_same(draws, Z[10:])
    assert "10 warm-up draws" in draws.source


def test_coda_files_in_any_order(tmp_path):
    index = [f"{name} {20 * i + 1} {20 * i + 20}" for i, name in enumerate(NAMES)]
    paths = [tmp_path / name for name in ("one", "index", "two")]
    paths[1].write_text("\n".join(index))
    for path, chain in zip(paths[::2], (Z[:20], Z[20:]), strict=True):
        np.savetxt(path, np.column_stack([np.tile(range(501, 521), 12), chain.T.ravel()]), "%d")
    assert_same(read_draws(*paths), chain_lengths=(20, 20))
    for alone in paths:
        with pytest.raises(InputError, match="CODA"):
            read_draws(alone)


def netcdf(path):
    posterior = xr.Dataset({"z": (("chain", "draw", "item"), Z[None])})
    xr.DataTree.from_dict({"posterior": posterior}).to_netcdf(path, engine="h5netcdf")


BINARY = {
    "a.npy": lambda path: np.save(path, Z),
    "a.npz": lambda path: np.savez_compressed(path, z=Z, mu=Z / 7),
    "a.parquet": V.to_parquet,
    "a.rds": lambda path: rdata.write_rds(path, V),
    "a.RData": lambda path: rdata.write_rda(path, {"n": 12, "fit": {"z": Z, "mu": Z / 7}}),
    "a.nc": netcdf,
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_files_whole_and_cut_short(tmp_path, name):
    path = tmp_path / name
    BINARY[name](path)
    assert_same(read_draws(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged"):
        read_draws(path)


def test_an_r_workspace_with_a_function_and_a_matrix_of_text(read):
    # f = function() 1; z = matrix(c("a", "a", "a", "b", "b", "b"), 2); save(f, z, ascii = TRUE)
    words = (
        "RDA2 A 2 263427 131840 1026 1 262153 1 f 1027 253 254 14 1 1 1026 1 262153 1 z 528 6 "
        "262153 1 a 262153 1 a 262153 1 a 262153 1 b 262153 1 b 262153 1 b 1026 1 262153 3 dim 13 "
        "2 2 3 254 254 "
    )
    assert_same(read(words.replace(" ", "\n")), [list("aab"), list("abb")])


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", Z.astype(object))
    with pytest.raises(InputError, match="can run code"):
        read_draws(tmp_path / "a.npy")


def test_the_unpacked_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED", 10_000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(gzip.compress(b"1,1\n" * 10_000))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("V1,V2,V3\n", "empty"),
        ("1,1,2\n1,1,2\n1,1\n2,2,1\n", "Line 3 has 2 cells"),
        ("1,1,2,2\n1,1,2\n2,2,1\n", "Line 1 has 4 cells"),
        ("1,1,2\n1,1\n1,1,2\n2,2,1\n", "Line 2 has 2 cells"),
        ("a,b,c\n1,1,\n1,2,\n", "draw 1, item 3 .* missing"),
        ("1,1,2\n1,,2\n", "draw 2, item 2 .* missing"),
        ("1,NA,2\n1,1,2\n", "draw 1, item 2 .* missing"),
        ("1,1,2\n1,nan,2\n", "draw 2, item 2 .* missing"),
        ("1,1,2\n1,inf,2\n", "draw 2, item 2 .* not a whole number"),
        ("1,1,2\n1,1,2.5\n", "draw 2, item 3 .* not a whole number"),
        ("1,1,2\n1,l,2\n2,2,1\n", "draw 2, item 2 .* 'l'"),
        ("1,l,2\n1,1,2\n2,2,1\n", "--header"),
        ('1,1,2\n1,"1,2\n1,1,2\n', "Line 2 .* quotation"),
        ("1\n1\n2\n", "only one column"),
    ],
)
def test_bad_files_are_explained(read, text, message):
    with pytest.raises(InputError, match=f"draws: .*{message}"):
        read(text)


def test_missing_and_repeated_files(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv: No such file"):
        read_draws(tmp_path / "nowhere.csv")
    with pytest.raises(InputError, match="given twice"):
        read_draws(tmp_path / "a", tmp_path / "a")


@pytest.mark.parametrize("separator", [",", " "])
def test_the_fast_parsers_agree_with_the_plain_one(separator):
    def outcome(parse, lines):
        try:
            return parse(lines, separator).tolist()
        except InputError:
            return "refused"

    rng = np.random.default_rng(3)
    cells = ["1", "23", "007", '"4"', " 5", "6 ", "", "1 2", '"1,2"', '1"', '"', "-3", "9" * 11]
    odds = np.array([10, 10, 3, 3] + [1] * 9) / 35
    for _ in range(1500):
        rows = [separator.join(rng.choice(cells, 2, p=odds)).rstrip() or "1" for _ in range(2)]
        lines = [Line(*line) for line in enumerate(rows)]
        assert outcome(parse_matrix, lines) == outcome(_parse_any, lines), rows


def test_reference_files():
    expected = json.loads(reference_file("draw-files", "expected.json").read_text())
    for case in expected["cases"]:
        paths = [reference_file("draw-files", name) for name in case["files"]]
        for var in {case["var"], None}:
            draws = read_draws(*paths, var=var)
            for name in ("n_draws", "n_items", "n_chains"):
                assert getattr(draws, name) == case[name], case
            loss = partita.expected_loss(draws, expected["labels"])
            assert loss == pytest.approx(case["expected_vi"], abs=1e-10), case


@pytest.mark.parametrize("form", ["lists", "wrapped arrays", "big-endian"])
def test_draws_as_python_prints_or_saves_them(form, tmp_path):
    labels = np.random.default_rng(0).integers(3, size=(6, 50))
    path = tmp_path / "draws.npy"
    if form == "big-endian":
        np.save(path, labels.astype(">i4"))
    else:
        path.write_text("\n".join(map(str, labels.tolist() if form == "lists" else labels)))
    assert np.array_equal(read_draws(path).labels, Draws(labels).labels)


def test_a_long_table_does_not_pass_for_two_items(tmp_path):
    wide = pd.DataFrame(np.random.default_rng(0).integers(3, size=(9, 3)), columns=["a", "b", "c"])
    wide.melt(ignore_index=False).rename_axis("draw").to_csv(tmp_path / "long.csv")
    with pytest.raises(InputError, match="pivot"):
        read_draws(tmp_path / "long.csv")


def test_files_put_end_to_end_are_chains_without_their_warm_up(read):
    def stan(rows):
        table = FRAME.set_axis(NAMES, axis=1).iloc[rows].to_csv(index=False).split("\n")
        return "\n".join(["# model = m", *table[:6], "# Adaptation terminated", *table[6:]])

    found = read(stan(slice(25)) + stan(slice(25, 40)))
    assert found.chain_lengths == (20, 10)
    assert np.array_equal(found.labels, Draws(Z[[*range(5, 25), *range(30, 40)]]).labels)
