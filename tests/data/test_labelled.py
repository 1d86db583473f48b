import pytest

from emotion_keras.data.labelled import read_labelled
from emotion_keras.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="in.csv", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_labelled(tmp_path / name, **options)

    return read_content


def names_of(data):
    return [
        [label for label, on in zip(data.labels, row, strict=True) if on] for row in data.targets
    ]


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1", "0"), ("1.0", "0.0"), ("TRUE", "False"), ("Yes", " no "), ("x", ""), ("1,0", "0,0")],
)
def test_flags_as_people_type_them(read, yes, no):
    data = read(f"id;text;joy;Anger\n1;a;{yes};{no}\n2;b;{no};{no}\n3;c;{yes};{yes}\n")
    assert (data.texts, data.labels) == (["a", "b", "c"], ["joy", "Anger"])
    assert data.targets.tolist() == [[1, 0], [0, 0], [1, 1]]
    assert data.targets.dtype == "uint8" and not data.single_label


@pytest.mark.parametrize("cell", ['"joy, Love"', "JOY;love", "love|joy|", "\"['joy', 'love']\""])
def test_names_as_people_join_them(read, cell):
    data = read(f"text,labels\na,{cell}\nb,joy\nc,\nd,love\n")
    assert names_of(data) == [["joy", "love"], ["joy"], [], ["love"]]
    assert not data.single_label


def test_lists_of_names_in_json(read):
    data = read('{"text": "a", "tags": ["x1", "x2"]}\n{"text": "b", "tags": []}\n', "in.jsonl")
    assert names_of(data) == [["x1", "x2"], []]


@pytest.mark.parametrize("cells", [("Bug", "praise"), ("0", "1"), ("no", "yes")])
def test_one_name_on_every_row_is_single_label(read, cells):
    data = read(f"id,text,label\n1,a,{cells[1]}\n2,b,{cells[0]}\n")
    assert (data.labels, data.single_label) == (list(cells), True)
    assert data.targets.tolist() == [[0, 1], [1, 0]]


def test_a_forgotten_label_is_pointed_out(read, caplog):
    assert not read("text,label\na,bug\nb,\nc,praise\n").single_label
    assert "row 3" in caplog.text


@pytest.mark.parametrize("content", ["text,JOY,fear,more\na,1,0,1\n", "text,label\na,Joy\n"])
def test_given_labels_fix_the_order(read, content):
    data = read(content, labels=["fear", "joy"])
    assert (data.labels, data.targets.tolist()) == (["fear", "joy"], [[0, 1]])


def test_other_columns_are_not_taken_for_labels(read):
    data = read(
        "id,text,like_count,is_retweet,category,joy,fear,predicted,score_joy,text_status\n"
        "0,a,0,true,news,1,0,joy,1,ok\n1,b,1,false,sport,0,1,,0,ok\n"
    )
    assert data.labels == ["joy", "fear"]


def test_rows_without_text_are_left_out_with_a_warning(read, caplog):
    data = read("text,joy,fear\na,1,0\n ,1,1\nb,0,1\n")
    assert (data.texts, data.targets.tolist()) == (["a", "b"], [[1, 0], [0, 1]])
    assert "1 row(s) with no text" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\n\ntext,joy,fear\na,1,0\n\nb,maybe,1\nc,0,0\n", {}, "row 6, column 'joy': 'maybe'"),
        ("text,joy,fear\na,1,0\nb,2,0\n", {}, "row 3, column 'joy': '2'"),
        ("text,joy,fear\na,?,0\nb,?,1\nc,1,1\n", {"labels": ["joy"]}, r"row 2, .*'\?'"),
        ("text,label\na,joy\nb,jyo\n", {"labels": ["joy", "fear"]}, "row 3, .*'jyo'"),
        ("text,joy,fear\na,1,0\n", {"labels": ["joy", "love"]}, "no column for .*'love'"),
        ("text,label\na,joy\n", {"label_column": "kind"}, "no column 'kind'"),
        ("text,who,mood\na,ann,up\n", {}, "--label-column"),
        ("text,joy,Joy\na,1,0\n", {}, "2 columns called"),
        ("text,joy\n", {}, "no text"),
    ],
)
def test_mistakes_are_named(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_semeval_layout(read):
    data = read('ID\tTweet\tanger\tjoy\r\nA-1\t"So it\t1\t0\r\nA-2\tgoes"\t0\t1\r\n', "in.txt")
    assert (data.texts, names_of(data)) == (['"So it', 'goes"'], [["anger"], ["joy"]])


def test_goemotions_layout(read):
    data = read('Thanks a lot for that\t15,17\tabc1234\n"A ""plain"" one"\t27\tabc1235\n', "in.tsv")
    assert data.texts == ["Thanks a lot for that", 'A "plain" one']
    assert names_of(data) == [["gratitude", "joy"], ["neutral"]]
    assert len(data.labels) == 28 and not data.single_label


TREES = (
    "(4 (3 (2 A) (3 fine)) (2 film))\n(2 (2 -LRB-) (2 (2 1\\/2\xa0cup) (2 -RRB-)))\n"
    "(1 (1 Dull) (2 film))\n"
)


def test_sst_sentences(read):
    data = read(TREES, "in.txt")
    assert data.texts == ["A fine film", "( 1/2\xa0cup )", "Dull film"]
    assert names_of(data) == [["very_positive"], ["neutral"], ["negative"]]
    assert len(data.labels) == 5 and data.single_label


def test_sst_phrases_in_two_classes(read):
    data = read(TREES, "in.txt", labels=["negative", "positive"], phrases=True)
    assert data.texts == ["fine", "A fine", "A fine film", "Dull", "Dull film"]
    assert data.targets[:, 1].tolist() == [1, 1, 1, 0, 0]


def test_a_broken_tree_is_named(read):
    with pytest.raises(InputError, match="line 4"):
        read(TREES + "(3 (2 cut\n", "in.txt")


def test_sentiment140_layout(read, caplog):
    caplog.set_level("INFO", "emotion_keras")
    content = "".join(
        f'"{grade}","{grade}1","Tue Jun 02 04:29:16 UTC 2009","NO_QUERY","someone","{text}"\n'
        for grade, text in [(4, "what a good day"), (2, "it is a day"), (0, "what a bad day")]
    )
    assert names_of(read(content)) == [["positive"], ["neutral"], ["negative"]]
    data = read(content, labels=["negative", "positive"])
    assert data.texts == ["what a good day", "what a bad day"]
    assert "1 neutral" in caplog.text


def test_subj_folder(tmp_path):
    (tmp_path / "plot.tok.gt9.5000").write_bytes(b"a boy , lost , goes home . \n")
    (tmp_path / "quote.tok.gt9.5000").write_bytes(b"dull \x85 and long . \n")
    data = read_labelled(tmp_path)
    assert data.texts == ["a boy , lost , goes home .", "dull … and long ."]
    assert names_of(data) == [["objective"], ["subjective"]]
