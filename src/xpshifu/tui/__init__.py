"""The app. Panes draw the state, dialogs collect input, and flows join the two; the rules are in `session`."""
