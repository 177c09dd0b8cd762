"""What a session knows: a pure fold over its events. The app, `run`, replay and reports all read this."""
