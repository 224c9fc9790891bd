"""Learning from, and judging by, transitions that are already made."""
