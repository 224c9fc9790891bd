def endless_state(m): return None
