import csv
import datetime
import decimal
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emotion_keras.data import writers
from emotion_keras.errors import InputError


def through_csv(cells, separator=",", **options):
    batch = pa.record_batch({"cell": pa.array(cells, pa.string()), "n": [-1] * len(cells)})
    text = writers.delimited_lines(batch, separator, **options).decode()
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True))
    assert [row[1:] for row in rows] == [["-1"]] * len(cells)
    return [row[0] for row in rows]


@settings(deadline=None, max_examples=60)
@given(st.lists(st.text() | st.text('=",;\t\r\n\\ a'), min_size=1), st.sampled_from(",\t"))
def test_any_text_is_read_back_unchanged(cells, separator):
    assert through_csv(cells, separator, verbatim=True) == cells
    lines = writers.json_lines(pa.record_batch({'"key"': cells})).decode().splitlines()
    assert [json.loads(line)['"key"'] for line in lines] == cells


def test_only_formulas_get_an_apostrophe():
    formulas = ["=1+1", "+cmd", "-2+3", "-", "@SUM(A1)", "@a\n|b", '=A("b",1)', "-1\n=2"]
    harmless = ["@friend hello", "-12", "+3.5", "-1e-5", "-1,5", "a=b", "007", "NA", "'tis", ""]
    assert through_csv(formulas + harmless) == ["'" + cell for cell in formulas] + harmless


def test_no_control_character_reaches_a_terminal():
    text = "a\x1b]0;title\x07b\x9b2J\rc\x7f"
    assert through_csv([text], terminal=True) == ["a ]0;title b 2J c "]
    assert writers.json_lines(pa.record_batch({"text": [text]})).decode()[:-1].isprintable()


TYPED = pa.record_batch(
    {
        "id": [1800000000000000011, 5],
        "share": [0.25, float("nan")],
        "flag": [True, None],
        "day": [datetime.date(2024, 5, 1), None],
        "tags": [["a", "é"], None],
        "price": [decimal.Decimal("1.50"), None],
        "blob": [b"\xff", None],
        "mixed": pa.array(['"17"', '{"a": 1}'], pa.json_()),
    }
)


def test_typed_columns_as_json_lines_and_csv():
    rows = [list(json.loads(line).values()) for line in writers.json_lines(TYPED).splitlines()]
    assert rows == [
        [1800000000000000011, 0.25, True, "2024-05-01", ["a", "é"], 1.5, "/w==", "17"],
        [5, None, None, None, None, None, None, {"a": 1}],
    ]
    assert writers.delimited_lines(TYPED[:1], ",").decode() == (
        '1800000000000000011,0.25,true,2024-05-01,"[""a"", ""é""]",1.50,/w==,17\n'
    )


def test_repeated_names_lose_no_column(tmp_path):
    batch = pa.record_batch([[1], [2], [3]], ["a", "a", "a.1"])
    with writers.parquet_writer(tmp_path / "out", batch.schema) as write:
        write(batch)
    expected = {"a": 1, "a.2": 2, "a.1": 3}
    assert pq.read_table(tmp_path / "out").to_pylist() == [expected]
    assert json.loads(writers.json_lines(batch)) == expected


def through_sheet(batch, folder):
    with writers.sheet_writer(folder / "out.xlsx", batch.schema) as write:
        write(batch)
    return list(openpyxl.load_workbook(folder / "out.xlsx").active.iter_rows())


def test_texts_are_text_cells_in_a_sheet(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "http://a.example", "<r><t>a</t> & b</r>", "#N/A"]
    cells = [row[0] for row in through_sheet(pa.record_batch({"=name": texts}), tmp_path)]
    assert [cell.value for cell in cells] == ["=name", *texts]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_sheet_keeps_long_ids_whole_and_other_types_as_they_are(tmp_path):
    _, first, second = through_sheet(TYPED, tmp_path)
    expected = ["1800000000000000011", 0.25, True, datetime.datetime(2024, 5, 1)]
    assert [cell.value for cell in first[:4]] == expected
    assert [cell.value for cell in second[:4]] == [5, None, None, None]


@pytest.mark.parametrize(
    ("cells", "message"), [(["a"] * 1_048_576, "1,048,575 rows"), (["a" * 32_768], "32,767")]
)
def test_what_a_sheet_would_cut_off_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        writers.check_fits_sheet(iter([pa.record_batch({"text": cells})]), "in.csv")
