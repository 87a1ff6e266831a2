"""HTML pages from templates. Everything that a template inserts is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("nnlv_ref.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, **context: Any) -> str:
    """Fill a file of `templates/`. Pages extend base.html, which needs `result` for its footer."""
    return _TEMPLATES.get_template(template).render(**context)
