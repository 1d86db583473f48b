import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from emotion_keras.data.formats import json_records, sheets
from emotion_keras.data.formats import source as source_module
from emotion_keras.data.formats.source import zstd
from emotion_keras.data.tables import open_table
from emotion_keras.errors import InputError

IDS = ["1800000000000000011", "007", "3", "4", "5"]
TEXTS = ["Crème brûlée, at last", 'He wrote "never".\nSo rude', "", "null", "NA"]
ROWS = [["id", "text"], *map(list, zip(IDS, TEXTS, strict=True))]


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def texts_of(table):
    return [text or "" for batch in table.batches() for text in table.texts(batch).to_pylist()]


def rows_of(table):
    return [list(row.values()) for batch in table.batches() for row in batch.to_pylist()]


@pytest.fixture
def opened(tmp_path):
    def open_content(content, name="in.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(path, **options)

    return open_content


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source_module, "BLOCK_CHARACTERS", 16)


PLAIN = as_csv(ROWS)
SAVED_AS = {
    "plain": PLAIN,
    "semicolons": as_csv(ROWS, delimiter=";"),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "pipes": as_csv(ROWS, delimiter="|"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "old Mac": PLAIN.replace("\r\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "Windows-1252": PLAIN.encode("cp1252"),
    "sep line": "sep=;\r\n" + as_csv(ROWS, delimiter=";"),
    "title": "Weekly export\r\n\r\n" + PLAIN,
    "title named like a column": "Comments,\r\n,\r\n" + PLAIN,
    "captions": "Report:,Mentions\r\nFrom:,2024-01-01\r\n" + PLAIN,
    "title with a comma": "Export, March\r\n" + PLAIN,
    "details as wide as the table": "Exported,2024-01-01\r\nBy,Sales\r\n" + PLAIN,
    "blank rows": as_csv([*ROWS[:2], [], ["", ""], ["  "], *ROWS[2:], [], ["", ""]]),
    "code fence": f"```csv\n{PLAIN}```\n",
    "gzip": gzip.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "two zstd frames": zstd.compress(PLAIN.encode()[:20]) + zstd.compress(PLAIN.encode()[20:]),
}


@pytest.mark.parametrize("name", ["in.csv", "no-extension"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_same_cells(opened, way, name):
    table = opened(SAVED_AS[way], name)
    assert [table.columns, *rows_of(table)] == ROWS
    assert texts_of(table) == TEXTS


@pytest.mark.parametrize("way", ["plain", "UTF-16", "gzip", "title"])
def test_standard_input_is_read_like_a_file(monkeypatch, way):
    content = SAVED_AS[way]
    raw = io.BytesIO(content.encode() if isinstance(content, str) else content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(raw))
    table = open_table("-")
    assert texts_of(table) == TEXTS
    with pytest.raises(InputError, match="only once"):
        texts_of(table)


@settings(max_examples=120, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    cells=st.lists(st.text('ab ,;\t"\n\r\0é🙂\x85\u2028', max_size=8), min_size=1, max_size=12),
    separator=st.sampled_from(",;"),
    short_row=st.booleans(),
)
def test_cells_survive_wherever_blocks_end(opened, small_blocks, cells, separator, short_row):
    rows = [[str(number), cell, "z"] for number, cell in enumerate(cells)]
    # A short row hands the rest of the file to the second parser.
    written = [["id", "text", "last"], *[["9", "x"]] * short_row, *rows]
    table = opened(as_csv(written, delimiter=separator))
    assert rows_of(table) == [["9", "x", ""]] * short_row + rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_encoding_is_found_when_the_sample_ends_inside_a_character(opened, encoding):
    for padding in range(4):
        lines = ["x" * (padding + 1), *["🙂" * 200] * 1400]
        assert texts_of(opened("\n".join(lines).encode(encoding), "in.txt")) == lines


@pytest.mark.parametrize("text", ["😡😡😡 ¿¡!? ░▒▓", "é", "Ω≈ç√∫ 㐀㐁", "\x1b[31mred\x07 ñ"])
def test_unusual_utf8_is_not_taken_for_another_encoding(opened, text):
    assert texts_of(opened(f"id,text\n1,{text}\n")) == [text]


def test_encoding_can_be_named(opened):
    assert texts_of(opened("text\nпривет".encode("cp1251"), encoding="cp1251")) == ["привет"]


def test_space_after_each_separator_is_layout(opened):
    table = opened('id, text\n1, "Well, well"\n2, fine\n')
    assert rows_of(table) == [["1", "Well, well"], ["2", "fine"]]


def test_quotes_in_an_unquoted_tsv_swallow_no_rows(opened, small_blocks):
    texts = ["plain one", "plain two", '"It begins', "goes on", 'and ends"', '"Hi" she said']
    content = "ID\tTweet\r\n" + "".join(f"{n}\t{text}\r\n" for n, text in enumerate(texts))
    assert texts_of(opened(content, "in.txt")) == texts


def test_one_column_keeps_its_commas_and_its_empty_rows(opened):
    assert texts_of(opened('text\nYes, very\n\n"a ""b"""\n\n')) == ["Yes, very", "", 'a "b"']


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, that hurt", "Oh, come on", "", '"Quoted" start', "odd\x85break\u2028here"],
        ["#first", "nothing more", "Answer, please", "Review", "the end"],
        ["1,000 thanks"],
        ["[deleted]", "{shrug}"],
    ],
)
def test_plain_text_gives_every_line(opened, lines):
    assert texts_of(opened("\r\n".join(lines) + "\r\n", "in.txt")) == lines


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("11,what a lovely day\n12,not my day\n", ["what a lovely day", "not my day"]),
        ("a lovely day,good\nso very nice,good\n", ["a lovely day", "so very nice"]),
        (
            "Oh my word, what a day\nNot again, please\n",
            ["Oh my word, what a day", "Not again, please"],
        ),
    ],
)
def test_first_row_of_a_headerless_file_is_kept(opened, content, texts):
    assert texts_of(opened(content)) == texts


@pytest.mark.parametrize("header", ["id,kind,Q1", ",kind,Q1"])
def test_data_is_not_taken_for_the_header(opened, header):
    table = opened(f"{header}\na,comment,it was rather good\nb,post,it was rather poor\n")
    assert texts_of(table) == ["it was rather good", "it was rather poor"]


@pytest.mark.parametrize(
    "top", ["Type:,Comments\nid,n,text", "Source,Form\n\nid,n,Why?", "Answers,,\nid,n,Why?"]
)
def test_titles_above_any_header_are_skipped(opened, top):
    assert rows_of(opened(f"{top}\n1,2,it was good\n")) == [["1", "2", "it was good"]]


def test_survey_header_rows_are_skipped_and_name_the_typed_answer(opened):
    rows = [
        ["ResponseId", "Q1", "Q2"],
        ["Response ID", "Would you\nreturn?", "Why?"],
        [json.dumps({"ImportId": name}) for name in ("_recordId", "QID1", "QID2_TEXT")],
        ["R_1", "Neither agree nor disagree", "Slow"],
    ]
    assert texts_of(opened(as_csv(rows))) == ["Slow"]
    assert texts_of(opened(as_csv(rows[:2] + rows[3:]), text_column="q2")) == ["Slow"]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Title,Snippet,Full Text", "a long title here,a b c,hi", "Full Text"),
        ("Review Text,Developer Reply Text", "bad,we are sorry to hear it", "Review Text"),
        ("author.description, TEXT ", "loves trains and cats,hi", " TEXT "),
        ("comments,caption", "12,sunset over the bay", "caption"),
        ("when,link,Q4", "Mon May 11 03:17:40 UTC 2009,http://a.example/b/c,too slow for me", "Q4"),
        ("user,感想", "kenji,とても嬉しいです", "感想"),
    ],
)
def test_text_column_is_found(opened, header, row, expected):
    assert opened(f"{header}\n{row}\n").text_column == expected


def test_text_column_is_announced_only_after_a_real_choice(opened, caplog):
    caplog.set_level("INFO", "emotion_keras")
    opened(PLAIN)
    assert caplog.messages == []
    opened("id,Tweet\n1,hello\n")
    assert "'Tweet'" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Q1,Q2\nit was all fine,nothing more to add\n", {}, "'Q1', 'Q2'.*--text-column"),
        (PLAIN, {"text_column": "tweet"}, "no column 'tweet'.*'id', 'text'"),
        ("text,text\na,b\n", {"text_column": "text"}, "2 columns called"),
        ("id,text\n1,ok\n2,yes, please\n", {}, "line 3: 3 cells"),
        ('id,text\n1,"a\nb"\n2,"never closed\n3,lost\n', {}, "line 4: a quoted cell"),
        ('id,text\n1,"opens\n2,says "hi" there\n3,x\n', {}, "line 2: a quoted cell"),
        ("", {}, "is empty"),
        (PLAIN.encode("cp1252"), {"encoding": "utf-8"}, "not all utf-8"),
        (PLAIN, {"encoding": "klingon"}, "not an encoding"),
        (PLAIN.encode("utf-16-le"), {}, "utf-16-le"),
        (gzip.compress(PLAIN.encode())[:-12], {}, "cut short"),
        (zstd.compress(PLAIN.encode())[:-12], {}, "cut short"),
        (b"PAR1\x15 and no more", {}, "Parquet"),
        (b"PK\x03\x04 and no more", {}, "workbook"),
        ("[" * 100_000, {"input_format": "json"}, "nests past the limit"),
        ('[{"text": "a"', {"input_format": "json"}, "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_that_cannot_be_read_right_is_refused(opened, content, options, message):
    with pytest.raises(InputError, match=message):
        texts_of(opened(content, **options))


def test_short_rows_are_padded_with_a_warning(opened, caplog):
    assert rows_of(opened("id,text,note\n1,a,x\n2,b\n")) == [["1", "a", "x"], ["2", "b", ""]]
    assert "line 3" in caplog.text


def test_one_long_text_stops_nothing(opened):
    long = "on and on,\n" * 300_000
    assert texts_of(opened(as_csv([ROWS[0], [1, "a"], [2, long], [3, "b"]]))) == ["a", long, "b"]


def test_limits_are_enforced(opened, monkeypatch):
    monkeypatch.setattr(source_module, "BLOCK_CHARACTERS", 10)
    monkeypatch.setattr(source_module, "MAX_ROW_CHARACTERS", 100)
    monkeypatch.setattr(json_records, "MAX_DOCUMENT_BYTES", 1000)
    monkeypatch.setattr(json_records, "MAX_FIELDS", 5)
    for content, name in [
        ("x" * 200, "in.txt"),
        (gzip.compress(json.dumps(["text"] * 200).encode()), "in.json.gz"),
        (as_jsonl({f"key{number}": 1} for number in range(6)), "in.jsonl"),
    ]:
        with pytest.raises(InputError, match="limit"):
            opened(content, name)


def test_json_lines_keep_their_types_and_late_fields(opened, small_blocks):
    records = [
        {"id": 1800000000000000011, "text": "a", "time": "17"},
        {"id": 2, "text": "cut \ud83d", "time": 18, "tags": ["x"]},
    ]
    assert rows_of(opened(as_jsonl(records), "in.jsonl")) == [
        [1800000000000000011, "a", '"17"', None],
        [2, "cut \ufffd", "18", '["x"]'],
    ]


def test_bad_json_lines_are_counted_and_named(opened, caplog):
    deep = b'{"text": ' + b"[" * 200 + b"]" * 200 + b"}"
    lines = [b"oops", b'{"text": "a"}', b"", b'{"text": "b', b'{"text": "c"}', deep]
    lines += [b'{"errors": [{"title": "disconnect"}]}', b'{"text": "\xff"}', b'{"text": "d"}']
    table = opened(b"\n".join(lines), "dump", encoding="utf-8")
    assert texts_of(table) == ["a", "c", "d"]
    assert table.bad_lines == [1, 4, 6, 7, 8]
    assert "5 bad line(s)" in caplog.text


@pytest.mark.parametrize(
    "document",
    [
        [{"text": "a"}, {"text": "b"}],
        ["a", "b"],
        {"count": 2, "reviews": [{"text": "a"}, {"text": "b"}]},
        {"id": [1, 2], "text": ["a", "b"]},
        {"id": {"0": 1, "1": 2}, "text": {"0": "a", "1": "b"}},
        {"data": [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}], "meta": {}},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_documents(opened, document, indent):
    assert texts_of(opened(json.dumps(document, indent=indent), "in.json")) == ["a", "b"]


def test_x_posts_get_their_full_text(opened):
    retweet = {"id": "1", "text": "RT @a: cut…"}
    reference = {"type": "retweeted", "id": "9"}
    lines = [
        {
            "data": [
                {**retweet, "referenced_tweets": [reference]},
                {
                    "id": "2",
                    "text": "my view",
                    "referenced_tweets": [{"type": "quoted", "id": "9"}],
                },
            ],
            "includes": {"tweets": [{"id": "9", "text": "the original"}]},
        },
        {"meta": {"result_count": 0}},
        {"data": {"id": "3", "text": "long…", "note_tweet": {"text": "long post"}}},
        {**retweet, "referenced_tweets": [{**reference, "text": "flattened"}]},
        {"text": "no envelope", "data": {"id": 5, "text": "inner"}},
    ]
    expected = ["the original", "my view", "long post", "flattened", "no envelope"]
    assert texts_of(opened(as_jsonl(lines), "in.jsonl")) == expected


def test_x_archive(opened):
    posts = [{"tweet": {"id_str": "1", "full_text": "hello"}}]
    table = opened(f"window.YTD.tweets.part0 = {json.dumps(posts, indent=2)}", "tweets.js")
    assert rows_of(table) == [["1", "hello"]]
    notes = [{"noteTweet": {"noteTweetId": "2", "core": {"text": "at length"}}}]
    table = opened(f"window.YTD.note_tweet.part0 = {json.dumps(notes)}", "note-tweet.js")
    assert texts_of(table) == ["at length"]


def test_reddit_dump_with_a_long_window(opened):
    posts = [{"title": "Help", "selftext": "[removed]"}, {"title": "Yay", "selftext": "I won"}]
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    content = compressor.compress(as_jsonl([*posts, {"title": "Link"}]).encode())
    assert texts_of(opened(content + compressor.flush(), "RS.zst")) == [
        "Help",
        "Yay\nI won",
        "Link",
    ]
    comments = as_jsonl([{"body": "[deleted]"}, {"body": "hi"}])
    assert texts_of(opened(comments, "RC.jsonl")) == ["", "hi"]


def test_parquet_keeps_its_types(tmp_path):
    written = pa.table({"id": [2**62, None], "text": pa.array(["a", None]).dictionary_encode()})
    pq.write_table(written, tmp_path / "in.parquet")
    table = open_table(tmp_path / "in.parquet")
    assert pa.Table.from_batches(table.batches()).equals(written)
    assert texts_of(table) == ["a", ""]


def test_a_column_of_bytes_is_read_as_utf8(tmp_path):
    pq.write_table(pa.table({"text": ["é".encode(), b"bad \xff", None]}), tmp_path / "in.parquet")
    assert texts_of(open_table(tmp_path / "in.parquet")) == ["é", "bad \ufffd", ""]


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    noon = datetime.datetime(2024, 5, 1, 12)
    for row in [["Export"], [], ["id", "Comment", "stars", "when"], ["007", "NA", 4, noon], []]:
        sheet.append(row)
    sheet.append([IDS[0], 42, None, None])
    book.save(tmp_path / "in.xlsx")
    assert rows_of(open_table(tmp_path / "in.xlsx")) == [
        ["007", "NA", 4, noon],
        [IDS[0], "42", None, None],
    ]


def test_workbooks_past_the_limits_are_refused_unread(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = "text", "stray"
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(InputError, match="ZZ100000"):
        open_table(tmp_path / "in.xlsx")
    monkeypatch.setattr(sheets, "MAX_UNSTREAMED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        open_table(tmp_path / "in.xlsx")


def test_a_zip_archive_is_told_from_a_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.writestr("data/tweets.js", "[]")
    with pytest.raises(InputError, match="unpack it"):
        open_table(tmp_path / "archive.zip")
