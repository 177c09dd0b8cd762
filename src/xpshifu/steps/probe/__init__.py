"""Probing a green for what its cases leave open."""
