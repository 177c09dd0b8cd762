"""Scoring strategies on benchmark sets, through the same loop and runner as the app."""
