"""Recipes that train a model."""
