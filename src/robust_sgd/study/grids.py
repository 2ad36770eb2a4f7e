"""What all kinds of experiment have in common: axes, seeds and a limit on their product."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

MOST_RUNS = 100_000
Value = TypeVar("Value")


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise ValueError(f"the grid has {runs:,} runs or more, and the limit is {MOST_RUNS:,}")


def distinct(values: Iterable[Value]) -> tuple[Value, ...]:
    counts = Counter(values)
    for value, count in counts.items():
        if count > 1:
            raise ValueError(f"{value} is given twice")
    return tuple(counts)


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def counted_from_zero(seeds: Any) -> Any:
    if isinstance(seeds, list | tuple):
        return seeds
    seeds = int(seeds) if isinstance(seeds, str) and seeds.isdecimal() else seeds
    if type(seeds) not in (int, float) or seeds % 1:
        raise ValueError(f"expected a count of seeds or a list of them, not {seeds!r}")
    check_size(seeds)
    return list(range(int(seeds)))


Axis = Annotated[
    tuple[Value, ...], Field(min_length=1), BeforeValidator(as_list), AfterValidator(distinct)
]
Seeds = Annotated[Axis[Annotated[int, Field(ge=0, lt=2**32)]], BeforeValidator(counted_from_zero)]
