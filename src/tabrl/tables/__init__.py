"""Tables of values, policies, and the labels that both speak."""
