"""Pre-training an MVCNN on unlabelled text."""

from typing import Any

import keras
import numpy as np
from keras import ops

from emotion_keras.classifier.examples import encode
from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data import pipeline
from emotion_keras.errors import InputError
from emotion_keras.layers.tensor import Tensor
from emotion_keras.layers.token_embedding import TokenEmbedding
from emotion_keras.networks.mvcnn import MVCNN
from emotion_keras.text.ids import PADDING_ID, WINDOW_LENGTH
from emotion_keras.text.strings import Texts

_NOISE_POOL_SIZE = 1_000_000


def pretrain(
    model: TextClassifier,
    texts: Texts,
    *,
    epochs: int = 1,
    context_size: int = 3,
    num_noise_words: int = 10,
    batch_size: int = 64,
    learning_rate: float = 0.01,
    verbose: Any = "auto",
) -> keras.callbacks.History:
    """Trains all of an MVCNN but its head to predict the words of `texts`. Call `fit` next.

    Args:
        context_size: How many words on each side join the sentence's vector: the paper's t.
        num_noise_words: How many random words each true one must be told from.
    """
    if not isinstance(model.network, MVCNN):
        raise InputError(
            f"Only an MVCNN can be pre-trained, and this network is {model.network.architecture}. "
            "Choose the architecture mvcnn."
        )
    if min(epochs, context_size, num_noise_words, batch_size) < 1:
        raise InputError("Pre-training's epochs, sizes and number of noise words start at 1.")
    windows, _ = encode(model.tokenizer, texts)[0].windows(WINDOW_LENGTH)
    if not len(windows):
        raise InputError("The texts to pre-train on hold no words. Pass some that do.")

    places = ops.convert_to_numpy(keras.random.randint((_NOISE_POOL_SIZE,), 0, len(windows.values)))
    predictor = WordPredictor(model.network, windows.values[places], context_size, num_noise_words)
    predictor.compile(model.network.default_optimizer(), jit_compile=False)
    predictor.optimizer.learning_rate = learning_rate
    batches = pipeline.shuffled_batches(windows, [], batch_size)
    return predictor.fit(batches, epochs=epochs, shuffle=False, verbose=verbose)


class WordPredictor(keras.Model):
    """Predicts each word from the mean of its sentence's vector and its neighbours' vectors.

    Maps ids to the mean loss of noise-contrastive estimation (NCE) over their words.

    Args:
        noise_pool: Ids to draw the noise words from, each as often as it should be drawn.
    """

    def __init__(
        self, network: MVCNN, noise_pool: np.ndarray, context_size: int, num_noise_words: int
    ) -> None:
        super().__init__()
        # Holding the network itself would hand the optimizer the head, which has no gradient here.
        self.encoder = [layer for layer in network.layers if layer is not network.head]
        self.sentence_vectors = network.sentence_vectors
        self.context_size = context_size
        self.num_noise_words = num_noise_words
        self.noise_pool = ops.convert_to_tensor(noise_pool, "int32")
        self.seeds = keras.random.SeedGenerator()
        self.contexts = TokenEmbedding(network.vocabulary_size, network.width, name="contexts")
        self.targets = TokenEmbedding(network.vocabulary_size, network.width, name="targets")
        self.built = True

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        real = ops.cast(ids != PADDING_ID, "float32")
        predicted = self.predicted_vectors(ids, training)
        # The words of one sentence share their noise words.
        draws = keras.random.randint(
            (ops.shape(ids)[0], self.num_noise_words), 0, len(self.noise_pool), seed=self.seeds
        )
        noise = self.targets(ops.take(self.noise_pool, draws), training=training)
        true_scores = ops.sum(predicted * self.targets(ids, training=training), axis=-1)
        noise_scores = ops.matmul(predicted, ops.transpose(noise, (0, 2, 1)))
        # A word's probability is its frequency times exp(score). The noise has that frequency
        # too, so it cancels from NCE's odds, and only the number of noise words is left.
        offset = float(np.log(self.num_noise_words))
        losses = ops.softplus(offset - true_scores)
        losses += ops.sum(ops.softplus(noise_scores - offset), axis=-1)
        return ops.sum(losses * real) / ops.sum(real)

    def predicted_vectors(self, ids: Tensor, training: bool = False) -> Tensor:
        """Returns the mean of 2t + 1 vectors for each word. Past either end, a vector is zero."""
        size, length = self.context_size, ops.shape(ids)[1]
        words = self.contexts(ids, training=training)
        words *= ops.expand_dims(ops.cast(ids != PADDING_ID, words.dtype), -1)
        words = ops.pad(words, [(0, 0), (size, size), (0, 0)])
        total = ops.expand_dims(ops.cast(self.sentence_vectors(ids, training), words.dtype), 1)
        for start in (*range(size), *range(size + 1, 2 * size + 1)):
            total = total + words[:, start : start + length]
        return total / (2 * size + 1)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *args: Any, **kwargs: Any
    ) -> Tensor:
        return y_pred + sum(self.losses)
