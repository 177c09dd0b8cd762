target: maths.py
entry: "double(n: int) -> int"
context: [limits.py]
timeout: 3
version: 1
