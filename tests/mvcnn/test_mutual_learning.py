import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import emotion_keras as ek
from emotion_keras.cli.fill_vectors import command
from emotion_keras.data.mutual_learning import fill_error, fill_vectors
from emotion_keras.data.vector_writer import write_vectors
from emotion_keras.data.vectors import WordVectors

WORDS = [f"wörd{number}" for number in range(600)]
MEANINGS = np.random.default_rng(0).normal(size=(600, 4))


def view(width, rows, noise=0.1):
    """One set's noisy, shifted view of the words' meanings."""
    random = np.random.default_rng(width)
    matrix = MEANINGS @ random.normal(size=(4, width)) + random.normal(3, noise, (600, width))
    return WordVectors(WORDS[rows], matrix[rows].astype("float32"))


def test_a_missing_word_gets_the_mean_of_its_least_squares_projections():
    own, first, second = view(3, slice(400)), view(5, slice(500)), view(8, slice(100, 600))

    filled = fill_vectors(own, [first, second])

    from_first = LinearRegression().fit(first.matrix[:400], own.matrix).predict(first.matrix[400:])
    from_second = (
        LinearRegression().fit(second.matrix[:300], own.matrix[100:]).predict(second.matrix[300:])
    )
    assert filled.words == WORDS
    np.testing.assert_array_equal(filled.matrix[:400], own.matrix)
    np.testing.assert_allclose(
        filled.matrix[400:500], (from_first + from_second[:100]) / 2, atol=1e-3
    )
    np.testing.assert_allclose(filled.matrix[500:], from_second[100:], atol=1e-3)


def test_held_out_error_tells_a_related_set_from_an_unrelated_one():
    own = view(6, slice(600))
    unrelated = WordVectors(WORDS, np.random.default_rng(1).normal(size=(600, 200)))

    good, useless = fill_error(own, [view(5, slice(600))]), fill_error(own, [unrelated])

    assert good.projected < 0.1
    assert 0.5 < good.mean < 1.5 < good.random < 3  # In the long run, 1 and 2.
    assert useless.projected > useless.mean  # On words it had seen, it would beat the mean.


def test_sets_that_share_too_few_words_are_refused():
    with pytest.raises(ek.InputError, match="too few words"):
        fill_vectors(view(3, slice(100)), [view(8, slice(90, 600))])


@pytest.mark.parametrize("name", ["filled.vec", "filled.bin", "filled.bin.gz"])
def test_command_writes_a_file_that_reads_back(name, tmp_path):
    own, other = view(3, slice(400)), view(5, slice(600))
    paths = [tmp_path / name for name in ("own.txt", "other.bin", name)]
    write_vectors(own, paths[0])
    write_vectors(other, paths[1])

    command(paths[0], [paths[1]], paths[2])

    filled = ek.read_vectors(paths[2])
    assert filled.words == WORDS
    np.testing.assert_allclose(filled.matrix, fill_vectors(own, [other]).matrix, atol=1e-5)


def test_command_will_not_write_over_an_input(tmp_path):
    path = tmp_path / "own.txt"
    write_vectors(view(3, slice(400)), path)
    before = path.read_bytes()

    with pytest.raises(ek.InputError, match="one of the inputs"):
        command(path, [path], path)
    assert path.read_bytes() == before
