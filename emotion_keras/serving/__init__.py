"""Serving an exported SavedModel, and the client that calls it."""
