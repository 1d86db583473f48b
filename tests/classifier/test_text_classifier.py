import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.metrics import jaccard_score, log_loss

import emotion_keras as ek
from emotion_keras import registration
from emotion_keras.data import pipeline
from emotion_keras.data.targets import as_targets, hold_out


@pytest.fixture
def new_model(classifier, labels, tiny):
    """Makes untrained models without attention, which are the quickest to trace."""

    def make(seed=0, **settings):
        keras.utils.set_random_seed(seed)
        network = ek.AttnConvnet(
            classifier.tokenizer.vocabulary_size, 3, **tiny | {"num_layers": 0} | settings
        )
        return ek.TextClassifier(classifier.tokenizer, network, labels)

    return make


def test_fit_learns_from_raw_strings(classifier):
    scores = classifier.predict(
        ["so outraged after that storm", "delighted , what a match !"], verbose=0
    )
    assert (scores >= list(classifier.thresholds.values())).tolist() == [[1, 0, 0], [0, 1, 0]]


def test_evaluate_matches_scikit_learn(classifier, corpus):
    texts, targets = corpus[0], corpus[1].copy()
    targets[:20] = targets[20:40]
    scores = classifier.predict(texts, verbose=0)
    loss = sum(log_loss(targets[:, label], scores[:, label]) for label in range(3)) + sum(
        classifier.losses
    )
    match = jaccard_score(
        targets, scores >= list(classifier.thresholds.values()), average="samples"
    )
    figures = classifier.evaluate(pd.Series(texts), targets, verbose=0, return_dict=True)
    assert figures == pytest.approx({"loss": float(loss), "jaccard": match}, abs=1e-3)


def test_predict_keeps_the_order_of_any_input(classifier):
    texts = ["livid", "i am so very cheerful about the exam", "", "scared of that"]
    expected = np.vstack([classifier.predict([text], verbose=0) for text in texts])
    dataset = tf.data.Dataset.from_tensor_slices(texts)
    for inputs in [
        np.array(texts),
        dataset,
        dataset.batch(3),
        classifier.tokenizer.encode(texts)[0].padded(),
    ]:
        np.testing.assert_allclose(classifier.predict(inputs, verbose=0), expected, atol=1e-5)
    assert classifier.predict([]).shape == (0, 3)


def test_the_same_seed_gives_the_same_model(new_model, corpus):
    results = []
    for seed in (1, 1, 2):
        model = new_model(seed, input_dropout=0.2)
        model.fit(*corpus, epochs=2, verbose=0)
        results.append(np.concatenate([weight.ravel() for weight in model.get_weights()]))
    assert np.array_equal(results[0], results[1])
    assert not np.array_equal(results[0], results[2])


@pytest.mark.filterwarnings("error:Your input ran out of data")
def test_a_dataset_of_names_gives_a_single_label_model(new_model, corpus, labels, tmp_path):
    single = corpus[1].sum(axis=1) == 1
    texts, names = np.array(corpus[0])[single], np.array(labels)[corpus[1][single].argmax(axis=1)]
    dataset = tf.data.Dataset.from_tensor_slices((texts, names)).batch(16)
    model = new_model()
    model.compile(keras.optimizers.Adam(0.05))
    history = model.fit(dataset, validation_data=dataset, epochs=5, verbose=0).history

    assert model.single_label
    assert history["val_accuracy"][-1] == 1
    np.testing.assert_allclose(model.predict(texts, verbose=0).sum(axis=1), 1, atol=1e-5)
    model.save_to_preset(tmp_path / "single")
    assert ek.predict(texts, tmp_path / "single")["predicted"].tolist() == names.tolist()
    with pytest.raises(ek.InputError, match="one label for each text"):
        model.fit(*corpus)


def test_class_and_sample_weights_scale_their_own_terms(new_model, corpus):
    texts, targets = corpus
    model = new_model(l2=0)
    model.compile(keras.optimizers.SGD(0.0))
    weights = np.linspace(0, 2, len(texts))
    scores = model.predict(texts, verbose=0)
    terms = -np.where(targets, np.log(scores) * [1, 5, 0.5], np.log(1 - scores))
    history = model.fit(
        texts, targets, epochs=1, class_weight={"joy": 5, 2: 0.5}, sample_weight=weights, verbose=0
    )
    assert history.history["loss"][0] == pytest.approx(
        (terms.sum(axis=1) * weights).mean(), rel=1e-3
    )


def test_a_checkpoint_holds_its_thresholds_and_trains_on(new_model, corpus, tmp_path):
    model = new_model()
    callbacks = [
        keras.callbacks.ModelCheckpoint(tmp_path / "last.keras"),
        keras.callbacks.ReduceLROnPlateau(),
        keras.callbacks.EarlyStopping("val_jaccard", patience=9),
    ]
    model.fit(*corpus, epochs=2, validation_split=0.2, callbacks=callbacks, verbose=0)
    loaded = keras.saving.load_model(tmp_path / "last.keras")

    assert loaded.thresholds == model.thresholds
    assert set(model.thresholds.values()) != {0.5}
    np.testing.assert_allclose(
        loaded.predict(corpus[0], verbose=0), model.predict(corpus[0], verbose=0), atol=1e-6
    )
    loaded.fit(*corpus, epochs=1, verbose=0)
    assert int(loaded.optimizer.iterations) > int(model.optimizer.iterations) > 0


def test_keras_loads_a_file_after_a_bare_import(classifier, tmp_path):
    classifier.save(tmp_path / "mine.keras")
    script = (
        "import emotion_keras, keras, sys\n"
        "print(keras.saving.load_model(sys.argv[1]).predict(['livid'], verbose=0)[0, 0])"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "mine.keras"], capture_output=True, check=True
    )
    assert float(run.stdout) == pytest.approx(
        classifier.predict(["livid"], verbose=0)[0, 0], abs=1e-5
    )


def test_every_public_name_loads_and_every_layer_and_model_has_a_stand_in():
    assert all(getattr(ek, name) for name in ek.__all__)
    layers = {
        name
        for name, item in keras.saving.get_custom_objects().items()
        if name.startswith("emotion_keras>") and issubclass(item, keras.Layer | keras.Loss)
    }
    assert layers == {
        f"emotion_keras>{name}" for names in registration._CLASSES.values() for name in names
    }


def test_new_labels_keep_the_encoder_and_add_the_new_words(model_folder, classifier):
    model = ek.TextClassifier.from_preset(
        model_folder, ["praise", "bug"], texts=["furiouss crashes"] * 2
    )
    assert model.thresholds == {"praise": 0.5, "bug": 0.5}
    assert model.tokenizer.words[-2:] == ["furiouss", "crashes"]
    rows = model.network.embedding.rows()
    np.testing.assert_array_equal(rows[-2], rows[model.tokenizer.words.index("furious")])
    for new, old in zip(
        model.network.blocks[0].get_weights(),
        classifier.network.blocks[0].get_weights(),
        strict=True,
    ):
        np.testing.assert_array_equal(new, old)


def test_saving_replaces_only_a_model_and_only_when_whole(classifier, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ek.InputError, match=r"notes\.txt"):
        classifier.save_to_preset(tmp_path)

    def full_disk(*arguments):
        raise OSError("No space left on device")

    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "card.json").write_text("old")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="space"):
        patch.setattr("emotion_keras.runtime.store.complete_folder", full_disk)
        classifier.save_to_preset(tmp_path / "model")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["card.json", "model", "notes.txt"]
    assert (tmp_path / "model" / "card.json").read_text() == "old"

    classifier.save_to_preset(tmp_path / "model")
    assert ek.Predictor(tmp_path / "model").labels == classifier.labels


@pytest.mark.parametrize(
    ("targets", "expected", "single"),
    [
        ([[0, 1], [1, 1]], [[0, 1], [1, 1]], False),
        (pd.DataFrame({"b": [True, True], "id": [5, 6], "a": [0, 1]}), [[0, 1], [1, 1]], False),
        (["b", "a, b"], [[0, 1], [1, 1]], False),
        (pd.Series([None, "a,b"]), [[0, 0], [1, 1]], False),
        ([[], ["a", "b"]], [[0, 0], [1, 1]], False),
        (pd.Series(["b", "a"], index=[4, 2]), [[0, 1], [1, 0]], True),
        (np.array([1, 0]), [[0, 1], [1, 0]], True),
    ],
)
def test_targets_come_in_many_forms(targets, expected, single):
    matrix, one_each = as_targets(targets, ["a", "b"])
    assert (matrix.tolist(), one_each) == (expected, single)


@pytest.mark.parametrize(
    "targets", [None, [[0, 1, 1]], [[0, 2]], [[0, np.nan]], [2], ["c"], pd.DataFrame({"a": [1]})]
)
def test_wrong_targets_are_refused(targets):
    with pytest.raises(ek.InputError):
        as_targets(targets, ["a", "b"])


@pytest.mark.parametrize("labels", ["joy", [], ["a,b"], ["a", "a"], ["a", " "], [1, 2]])
def test_wrong_label_names_are_refused(labels):
    with pytest.raises(ek.InputError):
        ek.TextClassifier.from_texts(["hello"], labels)


def test_holding_out_mixes_a_sorted_file_and_keeps_a_rare_label_in_training():
    targets = np.eye(3)[[0] * 50 + [1] * 49 + [2]]
    kept, held = hold_out(targets, 0.5)
    assert sorted([*kept, *held]) == list(range(100))
    assert targets[held].any(axis=0).tolist() == [True, True, False]


def test_batches_hold_texts_of_like_length_and_every_row_once(classifier):
    ids, _ = classifier.tokenizer.encode(["livid " * (1 + row % 40) for row in range(400)])
    batches = list(pipeline.shuffled_batches(ids, [np.arange(400)], 20).as_numpy_iterator())
    assert sorted(np.concatenate([rows for _, rows in batches])) == list(range(400))
    assert sum(batch.size for batch, _ in batches) < 1.05 * ids.lengths.sum()


@pytest.mark.filterwarnings("ignore:Skipping variable loading for optimizer")
def test_single_label_mode_and_the_optimizer_survive_fit_and_load_weights(new_model, tmp_path):
    texts = ["livid", "cheerful", "scared"]
    model = new_model()
    model.compile(loss="sparse_categorical_crossentropy")
    model.optimizer.learning_rate = 0.125
    model.network.embedding.trainable = False
    model.fit(texts, [0, 1, 2], epochs=1, steps_per_epoch=None, verbose=0)
    assert float(model.optimizer.learning_rate) == 0.125

    model.save_weights(tmp_path / "own.weights.h5")
    other = new_model(seed=1)
    other.load_weights(tmp_path / "own.weights.h5")
    np.testing.assert_allclose(other.predict(texts, verbose=0), model.predict(texts, verbose=0))
    model.save(tmp_path / "own.keras")
    assert not keras.saving.load_model(tmp_path / "own.keras").network.embedding.trainable


def test_a_datasets_later_rows_count_in_its_mode_and_its_epochs_are_even(new_model):
    dataset = tf.data.Dataset.from_tensor_slices(
        (["livid", "so scared " * 20] * 4, ["anger", "anger,fear"] * 4)
    )
    model = new_model()
    model.fit(dataset, epochs=2, steps_per_epoch=3, verbose=0)
    assert not model.single_label
    assert int(model.optimizer.iterations) == 6


@pytest.mark.parametrize("batches", [pipeline.shuffled_batches, pipeline.ordered_batches])
def test_one_long_text_does_not_widen_a_whole_batch(classifier, batches):
    ids, _ = classifier.tokenizer.encode(["livid"] * 40 + ["livid " * 5000])
    shapes = sorted(batch.shape for (batch,) in batches(ids, [], 32).as_numpy_iterator())
    assert shapes == [(1, 5000), (8, 1), (32, 1)]


def test_other_files_are_never_lost_to_a_save(classifier, tmp_path):
    (tmp_path / "model.keras").write_text("someone else's")
    with pytest.raises(ek.InputError, match="would be lost"):
        classifier.save_to_preset(tmp_path)
    with pytest.raises(ek.InputError, match="writable folder"):
        classifier.save_to_preset(tmp_path / "model.keras" / "inside")
    classifier.save(tmp_path, zipped=False)
    assert (tmp_path / "model.keras").read_text() == "someone else's"


def test_fit_traces_its_step_once_whatever_the_batches_shapes(new_model, corpus):
    shapes, model = [], new_model()
    step = model.train_step
    model.train_step = lambda data: shapes.append(data[0].shape.as_list()) or step(data)
    history = model.fit(*corpus, batch_size=16, epochs=2, verbose=0).history
    assert shapes == [[None, None]]
    assert int(model.optimizer.iterations) == 2 * -(-len(corpus[0]) // 16)
    assert history["loss"][1] < history["loss"][0]


@pytest.mark.skipif(keras.version().startswith("3.15"), reason="It counts one more step itself.")
def test_a_dataset_of_unknown_length_takes_one_step_for_each_batch(new_model, corpus):
    model = new_model()
    rows = model.tokenizer.encode(corpus[0])[0].padded(), corpus[1].astype("float32")
    batches = tf.data.Dataset.from_tensor_slices(rows).filter(lambda *_: True).batch(60)
    model.fit(batches, epochs=2, verbose=0, shuffle=False)
    assert int(model.optimizer.iterations) == 2 * len(corpus[0]) // 60
