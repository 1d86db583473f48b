import pytest

from emotion_keras.data.lexicon import read_lexicon
from emotion_keras.errors import InputError
from emotion_keras.text.rules import token_rules
from emotion_keras.text.tokenizer import Tokenizer

LABELS = ["anger", "joy", "love"]


def write(tmp_path, content, encoding="utf-8"):
    (tmp_path / "lexicon.txt").write_bytes(content.encode(encoding))
    return tmp_path / "lexicon.txt"


@pytest.mark.parametrize(
    "content",
    [
        "grr,anger\nyay,joy\nolé,joy\n",
        "word,label\r\ngrr,Anger.\r\nyay,JOY\r\n\r\nolé,joy\r\nmeh,boredom\r\n",
        "My words\n\nemotion;word;\nanger;grr;\njoy;yay;\njoy;olé;\n",
        'grr,anger\nyay,"joy,pride"\nolé,joy\n',
        "grr\tanger\t1\r\ngrr\tjoy\t0\r\nyay\tjoy\t1\r\nyay\tpositive\t1\r\nolé\tjoy\t1\r\n",
        "English Word\tanger\tjoy\tpositive\tOther Word\n"
        "a\t1\t0\t0\tgrr\nb\t0\t1\t1\tyay\nc\t0\t1\t0\tolé\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_layout_gives_the_same_words(tmp_path, content, encoding):
    assert read_lexicon(write(tmp_path, content, encoding), LABELS).words == {
        "anger": ["grr"],
        "joy": ["yay", "olé"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("meh,boredom\n", "no word for any"),
        ("grr,anger,1\nyay,joy,0.7\n", "line 2: expected 0 or 1"),
    ],
)
def test_a_lexicon_that_cannot_be_used_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_lexicon(write(tmp_path, content), LABELS)


def test_flags_follow_the_tokenizers_spelling_and_leave_other_labels_alone(tmp_path):
    lexicon = read_lexicon(write(tmp_path, "GRR,anger\nolé,joy\ngrr again,joy\n"), LABELS)
    tokenizer = Tokenizer(token_rules(), ["[ padding ]", "grr", "ole\u0301"], {})
    assert lexicon.flags(tokenizer, LABELS).tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
