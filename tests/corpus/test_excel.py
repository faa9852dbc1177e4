import datetime
import re
import zipfile
from pathlib import Path

import pytest
from corpus_tools import read_lines, write_lines

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files, count_words

openpyxl = pytest.importorskip("openpyxl")
SPLIT = Job(None)


def save(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save("in.xlsx")
    return workbook


def values(**options):
    workbook = openpyxl.load_workbook("out.xlsx", **options)
    return {sheet.title: list(map(list, sheet.values)) for sheet in workbook}


def test_every_sheet_with_the_column_gains_tokens_and_the_rest_stays():
    day = datetime.datetime(2024, 1, 2)
    workbook = save(
        notes=[["read me"]],
        first=[["Reviews"], [], ["day", " Text"], [day, "好 啊"], [], ["=1+1", 666, "extra"], [2]],
        second=[["text"], [" =A1"]],
    )
    workbook["first"]["A4"].font = openpyxl.styles.Font(bold=True)
    workbook.save("in.xlsx")
    assert convert_files("in.xlsx", "out.xlsx", SPLIT).records == 4
    assert values() == {
        "notes": [["read me"]],
        "first": [
            ["Reviews", None, None, None],
            [None] * 4,
            ["day", " Text", None, "tokens"],
            [day, "好 啊", None, "好 啊"],
            [None] * 4,
            ["=1+1", 666, "extra", "666"],
            [2, None, None, None],
        ],
        "second": [["text", "tokens"], [" =A1", "=A1"]],
    }
    result = openpyxl.load_workbook("out.xlsx")
    assert result["first"]["A4"].font.bold
    assert (result["first"]["A6"].data_type, result["second"]["B2"].data_type) == ("f", "s")


def test_filters_and_tables_take_in_the_new_column():
    rows = [["id", "text"], [1, "a"]]
    workbook = save(filtered=rows, table=rows)
    workbook["filtered"].auto_filter.ref = "A1:B2"
    workbook["table"].add_table(openpyxl.worksheet.table.Table(displayName="T", ref="A1:B2"))
    workbook.save("in.xlsx")
    convert_files("in.xlsx", "out.xlsx", SPLIT)
    result = openpyxl.load_workbook("out.xlsx")
    table = result["table"].tables["T"]
    assert result["filtered"].auto_filter.ref == table.ref == table.autoFilter.ref == "A1:C2"
    assert table.column_names == ["id", "text", "tokens"]


def test_a_space_between_runs_of_rich_text_stays():
    from openpyxl.cell.rich_text import CellRichText

    save(sheet=[["text"], [CellRichText(["a", " ", "b"])], [" "]])
    convert_files("in.xlsx", "out.xlsx", SPLIT)
    with zipfile.ZipFile("out.xlsx") as workbook:
        assert not any(b"<t> </t>" in workbook.read(name) for name in workbook.namelist())
    assert values()["sheet"][1:] == [["a b", "a b"], [" ", None]]


def test_tokens_alone_and_counts():
    save(sheet=[["a", "b"], ["x_x000D_y", "z"], ["x", None]])
    convert_files("in.xlsx", "out.txt", Job(None, field=["a", "b"]))
    assert read_lines(Path("out.txt")) == ["x y", "z", "x", ""]
    count_words("in.xlsx", Job(None, field="a"), output="out.xlsx")
    assert values() == {"Sheet": [["word", "count"], ["x", 2], ["y", 1]]}


def test_text_and_csv_become_workbooks_of_text():
    convert_files(write_lines(Path("in.txt"), ["=1  a\x01"]), "out.xlsx", SPLIT)
    assert values() == {"Sheet": [["text", "tokens"], ["=1  a_x0001_", "=1 a_x0001_"]]}
    assert openpyxl.load_workbook("out.xlsx").active["A2"].data_type == "s"
    convert_files(write_lines(Path("in.csv"), ["id;text", '007;"a\nb"']), "out.xlsx", SPLIT)
    assert values() == {"Sheet": [["id", "text", "tokens"], ["007", "a\nb", "a b"]]}


def test_formulas_give_and_keep_their_saved_results():
    workbook = save(notes=[["=1<2"]], sheet=[["text"], ['="a <"&"b"', "=1/4", "=1/0", "=NOW()"]])
    workbook["sheet"]["D2"].number_format = "yyyy-mm-dd"
    workbook.save("in.xlsx")
    with pytest.raises(InputError, match="sheet 'sheet', row 2: a formula has no saved result"):
        convert_files("in.xlsx", "out.xlsx", SPLIT)

    results = iter([("b", 1), ("str", "a &lt;b"), ("n", 0.25), ("e", "#DIV/0!"), ("n", 45293)])

    def as_excel_saves(match):
        kind, value = next(results)
        return f' t="{kind}">{match[1].decode()}<v>{value}</v>'.encode()

    with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("saved.xlsx", "w") as new:
        for name in old.namelist():
            formula = rb">(<f>[^<]*</f>)(?:<v ?/>|<v></v>)"
            new.writestr(name, re.sub(formula, as_excel_saves, old.read(name)))
    convert_files("saved.xlsx", "out.xlsx", SPLIT)
    assert values()["sheet"][1] == ['="a <"&"b"', "=1/4", "=1/0", "=NOW()", "a <b"]
    assert values(data_only=True) == {
        "notes": [[True]],
        "sheet": [
            ["text", None, None, None, "tokens"],
            ["a <b", 0.25, "#DIV/0!", datetime.datetime(2024, 1, 2), "a <b"],
        ],
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Title"], ["id", "body"], [1, "a"]], "row 2: no field 'text'; the fields are 'id', 'b"),
        ([["text", "tokens"]], "already a field"),
        ([], "the workbook is empty"),
        ([["text"], ["a " * 9000]], "row 2: a cell would be over Excel's limit"),
    ],
)
def test_faults(rows, message):
    save(sheet=rows)
    with pytest.raises(InputError, match=message):
        convert_files("in.xlsx", "out.xlsx", Job(None, delimiter=" | "))
    assert not Path("out.xlsx").exists()


def test_files_that_are_refused(monkeypatch):
    from hmmfast.corpus.formats import excel

    save(sheet=[["text"], ["a"]])
    with pytest.raises(InputError, match="can't be joined"):
        convert_files(["in.xlsx", "in.xlsx"], "out.xlsx", SPLIT)
    with pytest.raises(InputError, match="can't be written as xlsx"):
        convert_files(write_lines(Path("in.jsonl"), []), "out.xlsx", SPLIT)
    with pytest.raises(InputError, match=r"can't be read as an \.xlsx workbook"):
        convert_files(write_lines(Path("text.xlsx"), ["a"]), "out.xlsx", SPLIT)
    monkeypatch.setattr(excel, "MAX_UNPACKED_SIZE", 10_000)
    with pytest.raises(InputError, match="over the limit"):
        convert_files("in.xlsx", "out.xlsx", SPLIT)
