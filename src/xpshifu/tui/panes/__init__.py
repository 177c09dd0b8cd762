"""The panes. Each draws a `View` and changes nothing."""
