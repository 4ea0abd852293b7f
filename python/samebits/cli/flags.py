"""The operation and its keywords, as `run` and `judge` take them on the command line."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from samebits._operations import OPERATIONS, Operation


def _parse_integers(text: str) -> int | tuple[int, ...] | None:
    if text.lower() == "none":
        return None
    try:
        axes = tuple(int(part) for part in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected an integer, a list such as 0,2 or none, got '{text}'"
        ) from None
    return axes[0] if len(axes) == 1 else axes


# By Python keyword. The library checks the values, so that both faces give the same message.
_FLAGS: dict[str, dict[str, Any]] = {
    "axis": {"type": _parse_integers, "help": "an axis such as -1, several such as 0,2, or none"},
    "keepdims": {"action": "store_true", "help": "keep reduced axes, with size 1"},
    "ties": {"help": "first or last; for mode, smallest or largest"},
    "index": {"help": "which occurrence of the mode: last or first"},
    "return_counts": {"action": "store_true", "help": "also how often the mode occurs"},
    "descending": {"action": "store_true", "help": "put the largest first"},
    "k": {"type": int, "help": "how many entries of the sort; for kthvalue, which one, from 1"},
    "largest": {"action": argparse.BooleanOptionalAction, "help": "the largest k, or the smallest"},
    "correction": {"type": float, "help": "subtracted from the count of terms in the divisor"},
    "dtype": {"metavar": "TYPE", "help": "the type of the result, such as float64"},
    "n": {"type": int, "help": "the length of the transform"},
    "s": {"type": _parse_integers, "help": "the length along each axis, such as 64,32"},
    "axes": {"type": _parse_integers, "help": "the axes to transform, such as 0,2"},
    "norm": {"help": "backward, ortho or forward"},
    "size": {"type": _parse_integers, "help": "the shape of the random array, such as 3,100"},
}
_LIST_FLAGS = ("--axis", "--axes", "--s", "--shape")


def attach_axis_values(argv: Sequence[str]) -> list[str]:
    """Spell `--axis -2,-1` as `--axis=-2,-1`, since argparse takes that list for an option."""
    words: list[str] = []
    for word in argv:
        if words and words[-1] in _LIST_FLAGS and re.match(r"-\d", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def add_operation_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operation", type=_operation_name, metavar="OPERATION", help="listed below")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="FILE, or FILE:KEY")
    group = parser.add_argument_group("arguments of the operation")
    for keyword, settings in _FLAGS.items():
        # No defaults here: a tie rule binds the judge only if the user gave it.
        group.add_argument(_spelled(keyword), dest=keyword, default=argparse.SUPPRESS, **settings)
    parser.epilog = "\n".join(["operations:", *(_synopsis(*entry) for entry in OPERATIONS.items())])


def given_keywords(options: argparse.Namespace) -> dict[str, Any]:
    operation = OPERATIONS[options.operation]
    given = {keyword: value for keyword, value in vars(options).items() if keyword in _FLAGS}
    for keyword in given:
        if keyword not in operation.flags:
            raise ValueError(
                f"{options.operation} does not take {_spelled(keyword)}; "
                f"it takes {', '.join(map(_spelled, operation.flags)) or 'only its inputs'}"
            )
    return given


def check_required(operation: str, keywords: dict[str, Any]) -> None:
    for keyword in OPERATIONS[operation].required:
        if keyword not in keywords:
            raise ValueError(f"{operation} needs {_spelled(keyword)}")


def _operation_name(name: str) -> str:
    if name not in OPERATIONS:
        raise argparse.ArgumentTypeError(
            f"there is no operation '{name}'; choose from {', '.join(OPERATIONS)}"
        )
    return name


def _synopsis(name: str, operation: Operation) -> str:
    flags = " ".join(map(_spelled, operation.flags))
    inputs = " ".join([*operation.inputs, *(f"[{each}]" for each in operation.optional)])
    return f"  {name} {inputs.upper()}  {flags}".rstrip()


def _spelled(keyword: str) -> str:
    # `--dtype` first of all describes the files.
    return "--result-dtype" if keyword == "dtype" else "--" + keyword.replace("_", "-")
