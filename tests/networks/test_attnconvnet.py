import keras
import numpy as np
import pytest
from scipy.special import expit

from emotion_keras.networks.attnconvnet import AttnConvnet
from emotion_keras.networks.ensemble import Ensemble
from emotion_keras.networks.lexicon_boost import LexiconBoost
from emotion_keras.networks.scoring import score_texts

IDS = np.array([[2, 3, 3, 7], [5, 6, 0, 0]], "int32")
FLAGS = np.zeros((10, 3), "float32")
FLAGS[3, 0] = FLAGS[6, 1] = 1


def projected(tiny, **settings):
    vectors = np.random.default_rng(0).normal(size=(10, 12))
    return AttnConvnet.from_vectors(10, 3, [(vectors, np.ones(10, bool))], **tiny | settings)


def with_features(tiny):
    network = projected(tiny, lexicon_features=True)
    network.lexicon.assign_rows(FLAGS)
    network.head.feature_read_out.assign(np.eye(3))
    return network


def boosted(tiny):
    network = LexiconBoost(Ensemble([projected(tiny), projected(tiny, num_layers=0)]))
    network.lexicon.assign_rows(FLAGS)
    return network


def test_the_default_is_the_papers_network():
    network = AttnConvnet(10, 11, vector_width=300)
    block = 30 * 90 + (30 * 64 + 64) + (64 * 30 + 30) + 4 * 30
    head = 3 * 30 * 32 + 32 + 32 + 1
    assert (
        sum(np.prod(weight.shape) for weight in network.trainable_weights)
        == 300 * 30 + 3 * block + 11 * head
    )
    matrices = [weight.numpy() for weight in network.trainable_weights if weight.ndim > 1]
    assert float(sum(network.losses)) == pytest.approx(
        0.001 * sum((matrix**2).sum() / 2 for matrix in matrices), rel=1e-4
    )


@pytest.mark.parametrize("make", [projected, with_features, boosted])
def test_folding_saving_and_padding_leave_the_logits_alone(make, tiny, tmp_path):
    network = make(tiny)
    network.folded().save(tmp_path / "network.keras")
    loaded = keras.saving.load_model(tmp_path / "network.keras")
    for other in (loaded, loaded.rebuilt(vocabulary_size=12)):
        np.testing.assert_allclose(other(np.pad(IDS, ((0, 0), (0, 9)))), network(IDS), atol=1e-4)
    assert loaded.rebuilt(num_labels=5)(IDS).shape == (2, 5)


def test_an_ensemble_averages_logits(tiny):
    members = [projected(tiny), projected(tiny)]
    np.testing.assert_allclose(
        Ensemble(members)(IDS), (members[0](IDS) + members[1](IDS)) / 2, atol=1e-6
    )


def test_nrc1_sees_counts(tiny):
    network = with_features(tiny)
    logits = network(IDS)
    network.lexicon.assign_rows(FLAGS * 0)
    np.testing.assert_allclose(logits - network(IDS), [[2, 0, 0], [0, 1, 0]], atol=1e-5)


def test_nrc2_adds_once_and_only_at_prediction(tiny):
    network = LexiconBoost(projected(tiny, dropout=0.0))
    network.lexicon.assign_rows(FLAGS)
    np.testing.assert_allclose(
        network(IDS) - network.network(IDS), [[0.4, 0, 0], [0, 0.4, 0]], atol=1e-5
    )
    np.testing.assert_array_equal(network(IDS, training=True), network.network(IDS, training=True))


def test_a_long_text_scores_the_mean_of_its_equal_windows(tiny):
    network = projected(tiny)
    long = np.random.default_rng(0).integers(1, 10, 131)
    ids = np.zeros((3, 200), "int32")
    ids[0, :131], ids[1, :3] = long, long[:3]
    windows = [long[:43], long[43:87], long[87:]]
    expected = np.mean([expit(network(window[None])[0]) for window in windows], axis=0)
    np.testing.assert_allclose(
        score_texts(network, ids, False),
        [expected, expit(network(long[None, :3])[0]), [0, 0, 0]],
        atol=1e-5,
    )
