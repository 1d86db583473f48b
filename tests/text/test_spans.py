import re

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from emotion_keras.text.spans import Spans, SpanTable

QUICK = settings(max_examples=100, derandomize=True, deadline=None, database=None)
STRINGS = st.lists(st.text("abAZ é😂\0\n", max_size=30), max_size=8)


def spans_of(strings):
    return Spans.of(pa.array(["sliced off", *strings], pa.large_string())[1:])


def to_strings(spans):
    return [
        bytes(spans.content[a:b]).decode() for a, b in zip(spans.starts, spans.ends, strict=True)
    ]


@QUICK
@given(STRINGS)
def test_words_are_the_runs_between_spaces_and_controls(strings):
    words, firsts = spans_of(strings).words()
    found = to_strings(words)
    expected = [re.findall(r"[^\x00- ]+", string) for string in strings]
    assert [found[a:b] for a, b in zip(firsts, firsts[1:], strict=False)] == expected  # noqa: RUF007
    assert to_strings(words.lowered()) == [word.encode().lower().decode() for word in found]
    assert words.strings().to_pylist() == found


@QUICK
@given(STRINGS, STRINGS)
def test_the_table_finds_what_a_list_does(known, others):
    known = list(dict.fromkeys(known))
    asked = [*others, *known, *(string[:-1] for string in known), *(s + "\0" for s in known)]
    found = SpanTable(pa.array(known, pa.large_string())).find(spans_of(asked))
    np.testing.assert_array_equal(found, [known.index(s) if s in known else -1 for s in asked])


def test_a_large_table_finds_strings_that_share_a_slot():
    strings = [f"word{number}" for number in range(20_000)]
    found = SpanTable(pa.array(strings[::2], pa.large_string())).find(spans_of(strings))
    assert found[::2].tolist() == list(range(10_000))
    assert (found[1::2] == -1).all()
