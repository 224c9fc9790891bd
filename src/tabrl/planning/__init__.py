"""Exact answers from a model. Each is certified apart from how it was found."""
