target: ports.py
entry: "parse_port(value: str) -> int"
