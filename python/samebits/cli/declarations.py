"""The flags that tell the judge what precision the other side intended."""

import argparse
from typing import Any

from samebits._judge import DECLARATIONS


def add_declarations(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("what the other side intended")
    add = group.add_argument
    add("--operands", metavar="TYPE", help="it narrows inputs to this, such as tf32")
    add("--accumulate", metavar="TYPE", help="it adds up in this type")
    add("--partials", metavar="TYPE", help="it stores a few partial sums in this type (split-K)")
    add("--fast-maths", action="store_true", help="it uses a GPU's fast exp, log, sin and the like")
    return group


def read_declarations(options: argparse.Namespace) -> dict[str, Any]:
    """The judge's keywords for the flags that were given."""
    given = {name: getattr(options, name) for name in DECLARATIONS}
    return {name: value for name, value in given.items() if value not in (None, False)}
