"""The names in an exported SavedModel, on which its servers and clients agree."""

INPUT = "text"
RESULTS_SIGNATURE = "serving_default"
# A reply's outputs come in no order, so this signature gives the labels in theirs, joined by ",".
LABELS_SIGNATURE = LABELS_OUTPUT = "labels"
