"""Running cases on code that nobody has read yet."""
