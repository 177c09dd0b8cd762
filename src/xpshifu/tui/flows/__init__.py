"""What each action does: ask what it needs through dialogs, then tell the session."""
