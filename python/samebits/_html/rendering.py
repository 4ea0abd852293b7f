"""Fills a template from the folder beside this file."""

from pathlib import Path
from typing import Any

from samebits import __version__
from samebits._atomic import replacing
from samebits._wording import counted


def write_template(file: Path, template: str, /, **values: Any) -> None:
    """Replace `file` with `template`, which extends base.html. Every value is escaped."""
    try:
        import jinja2
    except ImportError:
        raise ValueError(
            f"{file}: writing HTML needs Jinja2; install jinja2, or the extra samebits[html]"
        ) from None
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("samebits._html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, counted=counted, percent=_percent)
    page = environment.get_template(template).render(values, samebits_version=__version__)
    with replacing(file) as stream:
        # A file's name may hold bytes that are not text.
        stream.write(page.encode(errors="backslashreplace"))


def _number(value: float) -> str:
    return f"{value:,.0f}" if float(value).is_integer() and abs(value) < 1e15 else f"{value:.4g}"


def _percent(fraction: float) -> str:
    """A length in a chart. Charts have no viewBox, so that their text keeps its size on a phone."""
    return f"{100 * fraction:.5g}%"
