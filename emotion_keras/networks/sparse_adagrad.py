import keras

from emotion_keras.layers.tensor import Tensor


@keras.saving.register_keras_serializable(package="emotion_keras")
class SparseAdagrad(keras.optimizers.Adagrad):
    """AdaGrad that, on TensorFlow, touches only the table rows that a batch used.

    The result is AdaGrad's own, since a row with no gradient does not move. Keras's version
    passes over the whole table at every step.
    """

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        if keras.backend.backend() != "tensorflow":
            return super().update_step(gradient, variable, learning_rate)
        import tensorflow as tf

        if not isinstance(gradient, tf.IndexedSlices):
            return super().update_step(gradient, variable, learning_rate)
        rows, places = tf.unique(gradient.indices)
        sums = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
        accumulator = self._accumulators[self._get_variable_index(variable)]
        self.assign_add(accumulator, tf.IndexedSlices(tf.square(sums), rows))
        steps = sums * tf.math.rsqrt(tf.gather(accumulator.value, rows) + self.epsilon)
        self.assign_sub(variable, tf.IndexedSlices(learning_rate * steps, rows))
