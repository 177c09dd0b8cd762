"""The dialogs, where all typing happens. Each collects one answer and changes nothing itself."""
