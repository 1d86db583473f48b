"""Prediction on LiteRT and NumPy, without TensorFlow."""
