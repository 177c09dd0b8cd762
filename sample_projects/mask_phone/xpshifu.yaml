target: phones.py
entry: "mask_phone(number: str) -> str"
