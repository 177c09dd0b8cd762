"""From red toward green, one round at a time."""
