"""The confined side. It runs on the project's interpreter, so it needs only the standard library of Python 3.9."""
