"""The custom layers and their loss. Each works in any Keras model, on any back end."""

from emotion_keras.layers.encoder_block import EncoderBlock
from emotion_keras.layers.label_heads import LabelHeads
from emotion_keras.layers.summed_crossentropy import SummedCrossentropy
from emotion_keras.layers.token_embedding import TokenEmbedding

__all__ = ["EncoderBlock", "LabelHeads", "SummedCrossentropy", "TokenEmbedding"]
