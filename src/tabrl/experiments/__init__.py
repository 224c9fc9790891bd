"""Comparing learners and settings over many runs."""
