"""The one writer: it logs each event, acts on it, and holds the lock, the budgets and the model."""
