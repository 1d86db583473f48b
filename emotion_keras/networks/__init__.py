"""The networks: ids in, logits out."""
