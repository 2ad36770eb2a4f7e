from collections.abc import Sequence


def by_count(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def counted(count: int, noun: str) -> str:
    """The count with its noun in the singular or the plural, such as "1 run" or "1,200 runs"."""
    return f"{count:,} {by_count(count, noun, f'{noun}s')}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first names, joined by commas, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
