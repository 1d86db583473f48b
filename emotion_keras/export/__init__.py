"""Exports of a model, each checked against its source."""
