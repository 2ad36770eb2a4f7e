"""Render the templates of the pages, the article and the docs' passages."""

from typing import Any

from robust_sgd.common.files import HOME, TEMPLATES
from robust_sgd.common.messages import markdown_text

SETTINGS_PAGE = HOME / "docs/settings.md"


def number(value: float | None, decimals: int = 1) -> str:
    return "" if value is None else f"{value:z.{decimals}f}".replace("-", "−")


def plain_number(value: float | None, otherwise: str = "not finite") -> str:
    return otherwise if value is None else f"{value:zg}".replace("-", "−")


def interval(case: dict[str, Any], decimals: int = 1) -> str:
    ends = number(case["low"], decimals), number(case["high"], decimals)
    return " to ".join(ends) if all(ends) else ""


def age(groups: list[dict[str, Any]]) -> str:
    """Return " ‡" if any group of runs was trained with an older version of its method, else ""."""
    return " ‡" if any(group["outdated"] for group in groups) else ""


def render(template: str, **values: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(markdown=markdown_text, number=number, interval=interval, age=age)
    environment.filters.update(plain=plain_number)
    return environment.get_template(template).render(values)
