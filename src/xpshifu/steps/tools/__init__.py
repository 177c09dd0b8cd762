"""Tool functions: making them, describing them, checking that a model picks them, and chatting with them."""
