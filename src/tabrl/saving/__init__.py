"""The saved format: NumPy arrays and a JSON header."""
