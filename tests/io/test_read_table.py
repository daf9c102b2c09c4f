import gzip
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from partita import InputError, read_table
from partita.io.tables import open_table

TABLE = pd.DataFrame(
    {
        "town": ["Köln", "São Paulo", "Köln", "Bern, BE", "Köln", "São Paulo"],
        "sex": ["male", "female", "male", "female", "male", "male"],
        "symptom": ["None", "Cough", None, "None", "Cough", "None"],
        "change": [1.5, -2.25, np.nan, 0.125, 10.0, -3.5],
        "income": [1200, 950, 31000, 4500, 1200, 70],
        "smokes": [True, False, False, True, False, False],
    }
)
CSV = TABLE.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


def workbook(more="", **sheets):
    """The bytes of a minimal .xlsx file."""

    def cell(value):
        if isinstance(value, bool):
            return f'<c t="b"><v>{int(value)}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c/>" if pd.isna(value) else f"<c><v>{value}</v></c>"

    listed = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = "".join(
        f'<Relationship Id="{name}" Type="{kind}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as book:
        root = f'<Relationship Id="a" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            xml = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            xml = f'<dimension ref="A1:XFD1048576"/><sheetData>{xml}{more}</sheetData>'
            book.writestr(
                f"xl/worksheets/{name}.xml",
                f"<worksheet>{xml}</worksheet>",
            )
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def dressed(form):
    return TABLE.assign(income=TABLE.income.map(form.format)).to_csv(index=False)


FAR = '<row r="1048576"><c r="XFD1048576"'
REPEATED = (
    '<table:table><table:table-row table:number-rows-repeated="900000"><table:table-cell '
    'table:number-columns-repeated="1000" office:value-type="float" office:value="1"/>'
)
ROWS = [list(TABLE), *TABLE.astype(object).to_numpy().tolist()]
QUIET = {
    "plain": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "cp1252": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "tabs and decimal commas": TABLE.to_csv(index=False, sep="\t", decimal=","),
    "separator line": "sep=;\n" + EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("31000", "31.000"),
    "thousands commas": CSV.replace("1200", '"1,200"').replace("31000", '"31,000"'),
    "currency": dressed("${:,}"),
    "currency code": dressed("CHF {}"),
    "unit": dressed("{} mg/dL"),
    "numbers marked as text": dressed('="{}"'),
    "spaces after quotes": CSV.replace('BE",', 'BE" ,'),
    "end-of-file mark": CSV + "\x1a",
    "zip": zipped({"a.csv": CSV, "__MACOSX/._a.csv": ""}),
    "lines in one column": workbook(Data=[[line] for line in CSV.splitlines()]),
    "formatted far cell": workbook(FAR + ' s="1"/></row>', Data=ROWS),
    "parquet indexed by a variable": TABLE.set_index("town").to_parquet(),
    "minus signs": CSV.replace("-", "\N{MINUS SIGN}"),
    "accountant's negatives": CSV.replace("-2.25", "(2.25)").replace("-3.5", "3.5-"),
    "stray spaces": CSV.replace(",male,", ", male ,")
    .replace("sex", " sex ")
    .replace("950", "950 "),
    "empty rows": CSV.replace("\n", "\n\n,,,,,\n", 2) + " \n,,,,,\n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "NA": TABLE.to_csv(index=False, na_rep="NA"),
    "#N/A": TABLE.to_csv(index=False, na_rep="#N/A"),
    "dash for a number": CSV.replace(",,,", ",,-,"),
    "pandas": TABLE.to_csv(),
    "write.csv": TABLE.rename(index=lambda i: str(i + 1)).to_csv(quoting=2),
    "write.table": TABLE.to_csv(sep=" ", index_label=False, quoting=2, na_rep="NA"),
    "excel": workbook(Data=ROWS, Empty=[]),
    "parquet": TABLE.to_parquet(),
}
NOTED = {
    "title": ("Survey,,,,,\n,,,,,\n" + CSV, "Skipped 2 rows"),
    "details": ("Exported,2024\n# by the clinic\n" + CSV, "Skipped 2 rows"),
    "group names": ("Who,,Health,Money,,Habits\n" + CSV, "Skipped 1 row"),
    "excel title": (workbook(Data=[["Survey"], [], *ROWS]), "Skipped 2 rows"),
    "read-me sheet": (workbook(About=[["Our survey"], [], ["2024"]], Data=ROWS), "sheet 'Data'"),
    "dashes": (f"{HEADER}\n,,,-,-,\n{BODY}", "row of dashes"),
    "quoted decimal commas": (TABLE.to_csv(index=False, decimal=","), "commas as decimal marks"),
    "case": (CSV.replace(",male", ",Male", 1), "'Male' as 'male'"),
    "total": (CSV + "Total,,,5.875,38920,\n", "labelled 'Total'"),
    "statistics": (CSV + "Mean,,,1.2,6487,\nMax,,,10,31000,\n", "labelled 'Mean', 'Max'"),
    "units": (f"{HEADER}\n,,,kg,(EUR),\n{BODY}", "below the header"),
    "questions": (f"{HEADER}\nWhere?,Who?,What?,How?,How much?,Do you?\n{BODY}", "'Where"),
    "joined files": (CSV.replace('"Bern', HEADER + '\n"Bern'), "repeats of the header"),
    "comment": (CSV.replace('"Bern', '# second batch\n"Bern'), "comments"),
    "source": (CSV + "Source: the clinic,,,,,\n", "notes below"),
    "footnotes": (workbook(Data=[*ROWS, [], ["Checked", 2024], ["Draft"]]), "'Checked'"),
    "fence": (f"```csv\n{CSV}```\n", "```"),
    "parquet case": (TABLE.assign(sex=["Male", *TABLE.sex[1:]]).to_parquet(), "'Male' as 'male'"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", QUIET)
def test_ways_of_saving_give_the_clean_table(saved, form):
    assert_frame_equal(read_table(saved(QUIET[form])), TABLE)


@pytest.mark.parametrize("form", NOTED)
def test_what_is_left_out_or_changed_is_told(saved, form):
    content, note = NOTED[form]
    with pytest.warns(UserWarning, match=note):
        assert_frame_equal(read_table(saved(content)), TABLE)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EUROPEAN.encode())))
    assert_frame_equal(read_table("-"), TABLE)


@pytest.mark.parametrize("names", [list(TABLE), ["sex", "town"], ["change", "income"], ["income"]])
def test_no_header_loses_no_row(saved, names):
    with pytest.warns(UserWarning, match="--header"):
        table = read_table(saved(TABLE[names].to_csv(index=False, header=False)))
    assert_frame_equal(table.set_axis(names, axis=1), TABLE[names])


@pytest.mark.parametrize("name", ["town", "change", "income"])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_one_column_is_not_split(saved, name, style):
    column = TABLE[[name]].dropna().reset_index(drop=True)
    quoting = 2 if name == "town" else 0
    text = column.to_csv(index=False, quoting=quoting, **style)
    assert_frame_equal(read_table(saved(text)), column)


@pytest.mark.parametrize("style", [{"sep": " "}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_a_wide_table(saved, style):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 400))).add_prefix("x")
    assert_frame_equal(read_table(saved(wide.to_csv(index=False, **style))), wide)


def test_row_names_become_the_index(saved):
    named = TABLE.set_axis(list("abcdef"))
    assert_frame_equal(read_table(saved(named.to_csv())), named)


def test_a_row_of_sums_is_left_out_without_a_label(saved):
    table = open_table(saved(CSV + ",,,5.875,38920,\n"))
    assert len(table.frame) == len(table.as_typed) == 6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        "name,age,height\nAda,31,170\nBo,45,182\nCy,28,165\nDi,52,175\nMax,33,180\n",
        "state,a,b\nNY,3.1,17\nCA,4.5,18\nTX,2.8,16\nND,5.2,17\nSD,3.3,18\n",
        "a,b\n1,1\n1,2\n2,1\n2,2\n1.5,1.5\n",
        "sex,age\n\nm,31\n\nf,45\n\nm,28\n\nf,52\n\nm,\n",
        "name,town,age\nAda,Ulm,\nBo,Graz,45\nCy,Bern,28\nDi,Linz,52\nEd,Bonn,33\n",
    ],
    ids=["Max", "SD", "centre point", "double-spaced", "no first number"],
)
def test_items_that_look_like_margins_stay(saved, content):
    assert len(read_table(saved(content))) == 5


def test_numbers_that_may_mean_something_else_are_told_of(saved):
    table = pd.DataFrame({"seen": 45000 + np.arange(6) ** 3, "mass": [61, 70, -999, 85, 59, 72]})
    dates, stand_in = open_table(saved(table.to_csv(index=False))).notes
    assert "dates" in dates
    assert "--missing -999" in stand_in
    assert read_table(saved(table.to_parquet()), missing=["-999"]).mass.isna().sum() == 1


@pytest.mark.parametrize(
    ("typed", "cell"),
    [(r'"a \"b\""', 'a "b"'), (r'"C:\"', "C:\\"), (r'"a \""b"""', r'a \"b"')],
)
def test_quotes_are_escaped_by_doubling_or_by_a_backslash(saved, typed, cell):
    assert read_table(saved(f"name,n\n{typed},1\nx,2\n")).name[0] == cell


def test_cells_are_also_kept_as_typed(saved):
    table = open_table(saved("code,mass,mass\n007,3750,1.50\n012,NA,2\n"))
    assert table.as_typed.to_numpy().tolist() == [["007", "3750", "1.50"], ["012", "NA", "2"]]
    assert list(table.frame) == ["code", "mass", "mass_2"]


def test_stray_text_among_numbers_is_told_of_and_can_be_declared_missing(saved):
    path = saved(EUROPEAN.replace("0,125", "refused"))
    with pytest.warns(UserWarning, match="'change' .* 'refused'"):
        assert read_table(path).change[[0, 3]].tolist() == ["1.5", "refused"]
    assert read_table(path, missing=["refused"]).change.isna().sum() == 2


def test_spellings_that_matter_stay_apart(saved):
    path = saved("gene,land,n\nAA,NA,1\nAa,DE,2\naa,de,3\n")
    with pytest.warns(UserWarning, match="different categories"):
        table = read_table(path, verbatim=["land"])
    assert table.gene.tolist() == ["AA", "Aa", "aa"]
    assert table.land.tolist() == ["NA", "DE", "de"]


@pytest.mark.parametrize(
    ("content", "message", "options", "first_row"),
    [
        ("a;b\n1.250;7\n2.500;8\n", "--decimal", {"decimal": ","}, [1250, 7]),
        ('a,b\n"1,250",7\n"2,500",8\n', "--decimal", {"decimal": "comma"}, [1.25, 7]),
        ("land,2019,2020\nx,1.5,2\ny,2.5,3\n", "--header", {"header": True}, ["x", 1.5, 2]),
        ("2019,2020\n1.5,2\n2.5,3\n", "--header", {"header": False}, [2019, 2020]),
        (workbook(A=[["a", "b"], ["1.250", "0,5"]]), "--decimal", {"decimal": ","}, [1250, 0.5]),
        (workbook(A=ROWS, B=[["x"], [4]]), "--sheet", {"sheet": "B"}, [4]),
    ],
    ids=["points", "commas", "years", "years only", "text in a sheet", "sheets"],
)
def test_what_is_ambiguous_names_the_option(saved, content, message, options, first_row):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))
    assert read_table(saved(content), **options).iloc[0].tolist() == first_row


def test_rows_above_the_table_can_be_skipped_by_count(saved):
    assert_frame_equal(read_table(saved("a,b,c,d,e,f\n" + CSV), skip=1), TABLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        (HEADER, "no rows"),
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n", "Row 3 has 2 cells"),
        ("a,b,c\n1,2,3\n4,5,6,7\n7,8,9\n", "Row 3 has 4 cells"),
        ("town\nKöln\nBonn\nBern, BE\nUlm\nGraz\n", "Row 4 has 2 cells .* --separator"),
        ("a,b,c\n1,2\n4,5\n", "header, row 1, has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Line 3 .* quotation"),
        (b"\x89PNG\x81\x8d\x90", "not text"),
        (workbook(Data=ROWS)[:200], "damaged"),
        (workbook(FAR + "><v>1</v></c></row>", Data=ROWS), "row 1,048,576 and column 16,384"),
        (zipped({"content.xml": REPEATED}), "row 900,000 and column 1,000"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "zip archive"),
        (TABLE.to_json(orient="records"), "JSON"),
        (TABLE.to_html(), "HTML"),
        ("x," * 60_000 + "x\n", "limit is 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files_are_explained(saved, content, message):
    with pytest.raises(InputError, match=f"table: .*{message}"):
        read_table(saved(content))
