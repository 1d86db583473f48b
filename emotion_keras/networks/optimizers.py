"""Optimizers that update only the table rows that a batch used."""

import keras

from emotion_keras.layers.tensor import Tensor


@keras.saving.register_keras_serializable(package="emotion_keras")
class LazyAdam(keras.optimizers.Adam):
    """Adam that, on TensorFlow, moves only the table rows that a batch used.

    Keras's version passes over the whole table at every step, which is most of a step's time.
    """

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        if keras.backend.backend() != "tensorflow" or self.amsgrad:
            return super().update_step(gradient, variable, learning_rate)
        import tensorflow as tf

        index = self._get_variable_index(variable)
        if (touched := _touched_rows(gradient)) is None:
            return self._update_whole(gradient, variable, learning_rate, index)
        rows, sums = touched
        means = []
        for moment, sample, decay in [
            (self._momentums[index], sums, self.beta_1),
            (self._velocities[index], tf.square(sums), self.beta_2),
        ]:
            old = tf.gather(moment.value, rows)
            change = (sample - old) * (1 - decay)
            self.assign_add(moment, tf.IndexedSlices(change, rows))
            means.append((old + change) / (1 - decay ** tf.cast(self.iterations + 1, sums.dtype)))
        steps = learning_rate * means[0] / (tf.sqrt(means[1]) + self.epsilon)
        self.assign_sub(variable, tf.IndexedSlices(steps, rows))

    def _update_whole(self, gradient: Tensor, variable: Tensor, rate: Tensor, index: int) -> None:
        """Takes Keras's step in one operation instead of twenty."""
        import tensorflow as tf

        step = tf.cast(self.iterations + 1, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.cast(rate, variable.dtype),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.cast(gradient, variable.dtype),
        )


@keras.saving.register_keras_serializable(package="emotion_keras")
class SparseAdagrad(keras.optimizers.Adagrad):
    """AdaGrad that, on TensorFlow, touches only the table rows that a batch used.

    The result is AdaGrad's own, since a row with no gradient does not move. Keras's version
    passes over the whole table at every step.
    """

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        if (touched := _touched_rows(gradient)) is None:
            return super().update_step(gradient, variable, learning_rate)
        import tensorflow as tf

        rows, sums = touched
        accumulator = self._accumulators[self._get_variable_index(variable)]
        self.assign_add(accumulator, tf.IndexedSlices(tf.square(sums), rows))
        steps = sums * tf.math.rsqrt(tf.gather(accumulator.value, rows) + self.epsilon)
        self.assign_sub(variable, tf.IndexedSlices(learning_rate * steps, rows))


def _touched_rows(gradient: Tensor) -> tuple[Tensor, Tensor] | None:
    """Returns a sparse gradient's distinct rows and the sum for each, or None if it is dense."""
    if keras.backend.backend() != "tensorflow":
        return None
    import tensorflow as tf

    if not isinstance(gradient, tf.IndexedSlices):
        return None
    rows, places = tf.unique(gradient.indices)
    return rows, tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
