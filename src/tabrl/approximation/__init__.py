"""Features of states, and policies that are linear in them."""
