"""The templates of the report and of the notes' pages."""

from robust_sgd.common.workspace import HOME

TEMPLATE_FOLDER = HOME / "workflow/templates"
NOTE_TEMPLATES = [TEMPLATE_FOLDER / name for name in ("note.html", "page.html", "page.css")]
SETTINGS_PAGE = HOME / "docs/settings.md"


def render(template: str, **values: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template(template).render(values)
