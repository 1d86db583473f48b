"""The custom layers and their loss. Each works in any Keras model, on any back end."""

from emotion_keras.layers.dynamic_k_max_pooling import DynamicKMaxPooling
from emotion_keras.layers.encoder_block import EncoderBlock
from emotion_keras.layers.label_heads import LabelHeads
from emotion_keras.layers.multichannel_embedding import MultichannelEmbedding
from emotion_keras.layers.summed_crossentropy import SummedCrossentropy
from emotion_keras.layers.token_embedding import TokenEmbedding
from emotion_keras.layers.variable_size_convolution import VariableSizeConvolution

__all__ = [
    "DynamicKMaxPooling",
    "EncoderBlock",
    "LabelHeads",
    "MultichannelEmbedding",
    "SummedCrossentropy",
    "TokenEmbedding",
    "VariableSizeConvolution",
]
