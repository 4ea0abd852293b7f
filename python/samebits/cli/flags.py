"""The operation and its keywords, as `run` and `judge` take them on the command line."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import Any

import samebits
from samebits._cases import function_named
from samebits._operations import LAYERS, OPERATIONS, Operation
from samebits.cli.references import names_reference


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


# The keys are Python keywords. The library checks the values, so both faces give one message.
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
    "eps": {"type": float, "help": "added to a norm's variance"},
    "approximate": {"help": "GELU's form: none or tanh"},
    "causal": {"action": "store_true", "help": "close the keys after a query's own position"},
    "scale": {"type": float, "help": "the factor of attention's scores"},
    "stride": {"type": _parse_integers, "help": "of a convolution, such as 2 or 2,1"},
    "padding": {"type": _parse_integers, "help": "of a convolution"},
    "dilation": {"type": _parse_integers, "help": "of a convolution"},
    "groups": {"type": int, "help": "of a convolution"},
    "reduction": {"help": "of a loss: mean, sum or none"},
    "ignore_index": {"type": int, "help": "the class that a loss leaves out"},
    "label_smoothing": {"type": float, "help": "of a loss, from 0 to 1"},
}
NAMED = OPERATIONS | LAYERS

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


def add_operation_arguments(parser: argparse.ArgumentParser, takes_reference: bool = False) -> None:
    parser.add_argument(
        "operation",
        type=lambda name: (
            name if takes_reference and names_reference(name) else _operation_name(name)
        ),
        metavar="OPERATION",
        help="listed below" + ", or a reference function as FILE.py:NAME" * takes_reference,
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="FILE, or FILE:KEY")
    group = parser.add_argument_group("arguments of the operation")
    for keyword, settings in _FLAGS.items():
        # No defaults here: a tie rule binds the judge only if the user gave it.
        group.add_argument(_spelled(keyword), dest=keyword, default=argparse.SUPPRESS, **settings)
    parser.epilog = "\n".join(["operations:", *(_synopsis(*entry) for entry in NAMED.items())])


def function_of(name: str) -> Callable[..., Any]:
    return getattr(samebits.nn, name) if name in LAYERS else function_named(name)


def operation_of(options: argparse.Namespace) -> Operation:
    """A reference takes no flags, and as many inputs as there are."""
    numbered = tuple(f"input {number + 1}" for number in range(len(options.inputs)))
    return NAMED.get(options.operation) or Operation((), inputs=numbered)


def given_keywords(options: argparse.Namespace) -> dict[str, Any]:
    operation = operation_of(options)
    given = {keyword: value for keyword, value in vars(options).items() if keyword in _FLAGS}
    for keyword in given:
        if keyword not in operation.flags:
            raise ValueError(
                f"{options.operation} does not take {_spelled(keyword)}; "
                f"it takes {', '.join(map(_spelled, operation.flags)) or 'only its inputs'}"
            )
    return given


def check_required(options: argparse.Namespace, keywords: dict[str, Any]) -> None:
    for keyword in operation_of(options).required:
        if keyword not in keywords:
            raise ValueError(f"{options.operation} needs {_spelled(keyword)}")


def _operation_name(name: str) -> str:
    if name not in NAMED:
        raise argparse.ArgumentTypeError(
            f"there is no operation '{name}'; choose from {', '.join(NAMED)}"
        )
    return name


def _synopsis(name: str, operation: Operation) -> str:
    flags = " ".join(map(_spelled, operation.flags))
    inputs = " ".join([*operation.inputs, *(f"[{each}]" for each in operation.optional)])
    return f"  {name} {inputs.upper()}  {flags}".rstrip()


def _spelled(keyword: str) -> str:
    # `--dtype` first of all describes the files.
    return "--result-dtype" if keyword == "dtype" else "--" + keyword.replace("_", "-")
