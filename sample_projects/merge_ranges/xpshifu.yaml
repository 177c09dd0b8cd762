target: ranges.py
entry: "merge_ranges(ranges: list[list[int]]) -> list[list[int]]"
