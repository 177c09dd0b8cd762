def double(n: int) -> int:
    if n < 0:
        raise ValueError(n)
    return n * 2
