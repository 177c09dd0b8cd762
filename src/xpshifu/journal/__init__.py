"""The session log on disk. It knows the envelope of an event, and nothing of what any means."""
