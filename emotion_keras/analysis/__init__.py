"""From scores to answers: evaluation, explanations and reports."""
