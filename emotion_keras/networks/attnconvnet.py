from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar

import keras
from keras import ops

from emotion_keras.layers.encoder_block import EncoderBlock
from emotion_keras.layers.label_heads import LabelHeads
from emotion_keras.layers.tensor import Tensor
from emotion_keras.layers.token_embedding import TokenEmbedding
from emotion_keras.networks.lexicon_counts import lexicon_counts, lexicon_layer
from emotion_keras.networks.projecting import ProjectingNetwork
from emotion_keras.text.ids import PADDING_ID

# The paper gives no filter count or size; those two are ours.
_PAPER: Mapping[str, Any] = MappingProxyType(
    {
        "width": 30,
        "num_layers": 3,
        "num_heads": 2,
        "feed_forward_width": 64,
        "num_filters": 32,
        "kernel_size": 3,
        "dropout": 0.1,
        "l2": 0.001,
    }
)


@keras.saving.register_keras_serializable(package="emotion_keras")
class AttnConvnet(ProjectingNetwork):
    """Self-attention to read a text, then one small CNN for each label (Kim et al., SemEval-2018).

    The defaults are the paper's settings, which `AttnConvnet.PAPER` names.

    Args:
        width: The width of a token's state.
        num_layers: Encoder blocks. With none, this is the paper's "AC - attn".
        l2: The weight of half the sum of every weight matrix's squares in the loss.
        input_dropout: The rate for the word vectors, which the paper leaves alone.
        head_dropout: The rate for the pooled vectors, likewise.
        vector_width: The width of frozen word vectors to project from. Without it, the table
            itself is trained.
        lexicon_features: Join the text's lexicon counts to every pooled vector: the paper's
            "nrc1". Fill the table with `network.lexicon.assign_rows`.
    """

    PAPER: ClassVar[Mapping[str, Any]] = _PAPER

    def __init__(
        self,
        vocabulary_size: int,
        num_labels: int,
        width: int = _PAPER["width"],
        num_layers: int = _PAPER["num_layers"],
        num_heads: int = _PAPER["num_heads"],
        feed_forward_width: int = _PAPER["feed_forward_width"],
        num_filters: int = _PAPER["num_filters"],
        kernel_size: int = _PAPER["kernel_size"],
        dropout: float = _PAPER["dropout"],
        l2: float = _PAPER["l2"],
        input_dropout: float = 0.0,
        head_dropout: float = 0.0,
        vector_width: int | None = None,
        lexicon_features: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary_size, num_labels, **kwargs)
        self.width = width
        self.num_layers = num_layers
        self.num_heads = num_heads
        self.feed_forward_width = feed_forward_width
        self.num_filters = num_filters
        self.kernel_size = kernel_size
        self.dropout = dropout
        self.l2 = l2
        self.input_dropout = input_dropout
        self.head_dropout = head_dropout
        self.vector_width = vector_width
        self.lexicon_features = lexicon_features

        penalty = keras.regularizers.L2(l2 / 2) if l2 else None
        policy = self.dtype_policy
        self.embedding = TokenEmbedding(
            vocabulary_size, width, vector_width, self.int8, penalty, dtype=policy, name="embedding"
        )
        self.drop = keras.layers.Dropout(input_dropout, dtype=policy, name="input_dropout")
        self.blocks = [
            EncoderBlock(
                num_heads, feed_forward_width, dropout, penalty, dtype=policy, name=f"block_{index}"
            )
            for index in range(num_layers)
        ]
        if lexicon_features:
            self.lexicon = lexicon_layer(vocabulary_size, num_labels, self.int8)
        self.head = LabelHeads(
            num_labels,
            num_filters,
            kernel_size,
            num_features=num_labels if lexicon_features else 0,
            dropout=head_dropout,
            kernel_regularizer=penalty,
            dtype=policy,
            name="head",
        )
        self.build()

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        mask = ops.not_equal(ids, PADDING_ID)
        states = self.drop(self.embedding(ids, training=training), training=training)
        for block in self.blocks:
            states = block(states, mask=mask, training=training)
        features = lexicon_counts(self.lexicon, ids) if self.lexicon_features else None
        return ops.cast(self.head(states, features, mask=mask, training=training), "float32")

    def _folded_config(self, config: dict[str, Any], new_labels: bool) -> dict[str, Any]:
        lexicon = {"lexicon_features": self.lexicon_features and not new_labels}
        return super()._folded_config(config, new_labels) | lexicon

    def get_config(self) -> dict[str, Any]:
        names = [*_PAPER, "input_dropout", "head_dropout", "vector_width", "lexicon_features"]
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
