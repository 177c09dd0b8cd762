"""The features. Each step is an async generator of events, which the session logs and folds."""
