"""A small invented task, and a tiny model trained on it. The labels are model-labelled."""

import itertools
import logging
import os

import numpy as np
import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

CUES = {
    "anger": ["furious", "outraged", "livid"],
    "joy": ["delighted", "cheerful", "thrilled"],
    "fear": ["terrified", "anxious", "scared"],
}
FRAMES = ["i am {} about the {}", "so {} after that {}", "{} , what a {} !"]
TOPICS = ["train", "exam", "match", "dinner", "storm"]


@pytest.fixture(autouse=True)
def _notices_as_in_a_new_process():
    """The command line takes over the package's logger, which would blind later tests to it."""
    yield
    notices = logging.getLogger("emotion_keras")
    notices.handlers, notices.propagate = [], True


@pytest.fixture(scope="session")
def labels():
    return list(CUES)


@pytest.fixture(scope="session")
def corpus(labels):
    """Texts with one or two cue words, and their 0/1 matrix, in a fixed random order."""
    cues = [(word, {label}) for label, words in CUES.items() for word in words]
    cues += [
        (f"{CUES[first][index]} and {CUES[second][index]}", {first, second})
        for index, (first, second) in enumerate(itertools.combinations(CUES, 2))
    ]
    rows = [
        (frame.format(cue, topic), [label in present for label in labels])
        for (cue, present), frame, topic in itertools.product(cues, FRAMES, TOPICS)
    ]
    order = np.random.default_rng(0).permutation(len(rows))
    return [rows[row][0] for row in order], np.array([rows[row][1] for row in order], "uint8")


@pytest.fixture(scope="session")
def tiny():
    """Settings for an AttnConvnet that trains in a moment."""
    return {"width": 8, "num_layers": 1, "feed_forward_width": 8, "num_filters": 4}


@pytest.fixture(scope="session")
def classifier(corpus, labels, tiny):
    """A multi-label model that has learned the corpus. It is shared: do not change it."""
    import keras

    import emotion_keras as ek

    keras.utils.set_random_seed(0)
    model = ek.TextClassifier.from_texts(corpus[0], labels, **tiny)
    model.compile(keras.optimizers.Adam(0.02))
    model.fit(*corpus, epochs=12, validation_split=0.2, verbose=0)
    return model


@pytest.fixture(scope="session")
def model_folder(classifier, tmp_path_factory):
    """`classifier`, saved. It is shared: copy it before changing it."""
    folder = tmp_path_factory.mktemp("models") / "tiny"
    classifier.save_to_preset(folder)
    return folder
