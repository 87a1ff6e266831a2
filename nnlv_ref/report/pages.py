"""HTML and Markdown from templates. Everything that a template inserts is escaped."""

import base64
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nnlv_ref.support.messages import visible

_MARKUP_OR_LINK = re.compile(r"[\\`*_\[\]<>|&~#$@]|(?<=\w):(?=//)|(?<=www)\.")
_LIST_OR_RULE = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)])(?= |$|[-=]{2})")


def data_uri(svg: str) -> str:
    """An image source that keeps a page self-contained."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


_TEMPLATES = Environment(
    loader=PackageLoader("nnlv_ref.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["data_uri"] = data_uri


def render(template: str, **context: Any) -> str:
    """Fill a file of `templates/`. Pages extend base.html, which needs `result` for its footer."""
    return visible(_TEMPLATES.get_template(template).render(**context))


def render_markdown(template: str, **context: Any) -> str:
    """Fill a Markdown template, escaping for Markdown what it inserts."""
    markdown = _TEMPLATES.overlay(autoescape=False, finalize=_markdown_text)
    return visible(markdown.get_template(template).render(**context))


def _markdown_text(value: object) -> str:
    """Text on one line, with everything that Markdown or HTML would act on escaped."""
    if isinstance(value, Markup):  # the template vouches for it
        return value
    line = " ".join(visible(str(value)).split())
    escaped = _MARKUP_OR_LINK.sub(r"\\\g<0>", line)
    return _LIST_OR_RULE.sub(r"\1\\\2", escaped)
