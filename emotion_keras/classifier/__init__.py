"""`TextClassifier`, the Keras model that takes raw text."""
