"""Words that agree with a count."""


def by_count(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def counted(count: int, noun: str) -> str:
    """For example "1 run" and "1,200 runs"."""
    return f"{count:,} {by_count(count, noun, f'{noun}s')}"
