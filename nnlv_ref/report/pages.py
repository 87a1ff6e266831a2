"""HTML and Markdown from templates. Everything that a template inserts is escaped."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nnlv_ref.report.terminal import visible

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


def render_markdown(template: str, **context: Any) -> str:
    """Fill a Markdown template, escaping for Markdown what it inserts."""
    return (
        _TEMPLATES.overlay(autoescape=False, finalize=_markdown_text).get_template(template).render(**context)
    )


def _markdown_text(value: object) -> str:
    """Text on one line, with everything that Markdown or HTML would act on escaped."""
    if isinstance(value, Markup):  # the template vouches for it
        return value
    text = re.sub(
        r"[\\`*_\[\]<>|&~#$@]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(visible(str(value)).split())
    )
    return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)])(?= |$|[-=]{2})", r"\1\\\2", text)
