LOWEST = 0  # inclusive
