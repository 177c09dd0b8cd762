target: slugs.py
entry: "slugify(title: str) -> str"
