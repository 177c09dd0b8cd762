"""Public benchmark sets, read from files that the user gives."""
