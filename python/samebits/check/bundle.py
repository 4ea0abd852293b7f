"""A failure saved as a folder: bundle.json, a .npy file for each input, and reproduce.py.

A bundle may come from a stranger. Its fields end up in source text, so each is checked first.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import samebits
from samebits._atomic import replace_together
from samebits._files.numpy_files import npy_bytes
from samebits._judge import DECLARATIONS, RULES
from samebits._operations import OPERATIONS
from samebits.check.attempt import Attempt
from samebits.check.declarations import validate
from samebits.check.probe import OUTS, VIEWS, Operand, Probe
from samebits.check.probes import FAMILIES, TYPES
from samebits.check.probes.large import LARGE_TYPES
from samebits.check.script import reproducing_script
from samebits.check.targets.target import Target

FORMAT_VERSION = 1
_MANIFEST = "bundle.json"
_MOST_BYTES = 2**20
_MOST_ELEMENTS = 2**33
_LARGEST_ARGUMENT = 2**24
_WORDS = {"dtype": TYPES, "ties": ("first", "last"), "norm": ("backward", "ortho", "forward")}


class Bundle(NamedTuple):
    target: str
    imports: list[str]
    rules: str
    declarations: dict[str, str | bool]
    probe: Probe
    intermittent: bool


def write_bundle(folder: Path, target: Target, version: str, attempt: Attempt) -> None:
    probe = attempt.probe
    manifest = {
        "version": FORMAT_VERSION,
        "samebits": samebits.__version__,
        "target": target.name,
        "target_version": version,
        "imports": target.imports,
        "rules": target.rules,
        "declarations": dict(target.declarations),
        "op": probe.op,
        "arguments": dict(probe.arguments),
        "layouts": [operand.layout for operand in probe.operands],
        "out": probe.out,
        "padding": probe.padding,
        "shapes": [operand.values.shape for operand in probe.operands],
        "verdict": attempt.verdict,
        "causes": attempt.causes,
        "behaviour": attempt.behaviour,
        "detail": attempt.detail,
    }
    files = {f"{name}.npy": npy_bytes(x.storage()) for name, x in probe.named_operands.items()}
    files["reproduce.py"] = reproducing_script(target, attempt).encode()
    files[_MANIFEST] = f"{json.dumps(manifest, indent=2)}\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    replace_together({folder / name: data for name, data in files.items()})


def read_bundle(path: Path) -> Bundle:
    file = path / _MANIFEST if path.is_dir() else path
    if not file.is_file():
        raise ValueError(f"{path}: expected a bundle, which is a folder with {_MANIFEST} in it")
    if file.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{file}: is over {_MOST_BYTES} bytes, so it is no {_MANIFEST}")
    try:
        manifest = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file}: is not JSON ({error})") from None
    try:
        return _checked(manifest if isinstance(manifest, dict) else {}, file.parent)
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{file}: not a usable bundle: {error}") from None


def _checked(manifest: dict[str, Any], folder: Path) -> Bundle:
    def field(name: str, fits: Callable[[Any], bool], expected: str) -> Any:
        if name not in manifest:
            raise ValueError(f'"{name}" is missing')
        if not fits(manifest[name]):
            raise ValueError(f'"{name}" must be {expected}, got {json.dumps(manifest[name]):.80}')
        return manifest[name]

    field("version", lambda v: v == FORMAT_VERSION, f"{FORMAT_VERSION} for this samebits")
    op = field("op", lambda v: v in list(FAMILIES), "an operation")
    names, flags = OPERATIONS[op].inputs, OPERATIONS[op].flags
    arguments = field(
        "arguments",
        lambda v: isinstance(v, dict) and all(k in flags and _is_argument(k, v[k]) for k in v),
        f"arguments of {op}",
    )
    layouts = field(
        "layouts",
        lambda v: _is_list(v, lambda each: each in list(VIEWS)) and len(v) == len(names),
        f"{len(names)} of {', '.join(VIEWS)}",
    )
    shapes = field(
        "shapes",
        lambda v: _is_list(v, lambda each: _is_list(each, _is_count)) and len(v) == len(names),
        f"{len(names)} lists of lengths",
    )
    probe = Probe(
        op,
        "replay",
        tuple(
            _operand(folder / f"{name}.npy", layout, tuple(shape))
            for name, layout, shape in zip(names, layouts, shapes, strict=True)
        ),
        {name: tuple(v) if isinstance(v, list) else v for name, v in arguments.items()},
        field("out", lambda v: v in (None, *OUTS), f"null or one of {', '.join(OUTS)}"),
        field("padding", lambda v: _is_count(v) and (not v or op in LARGE_TYPES), "a count"),
    )
    if probe.size > _MOST_ELEMENTS:
        raise ValueError(f"the input has more than {_MOST_ELEMENTS} elements")
    if _elements_asked_for(probe) > _LARGEST_ARGUMENT:
        raise ValueError(f"the arguments ask for more than {_LARGEST_ARGUMENT} elements")
    probe.our_outputs()  # Refuses arguments that do not fit the inputs.
    manifest.setdefault("declarations", {})
    declarations = field(
        "declarations",
        lambda v: isinstance(v, dict) and all(map(_is_declaration, v, v.values())),
        f"some of {', '.join(DECLARATIONS)}",
    )
    validate(declarations)
    return Bundle(
        field("target", lambda v: isinstance(v, str), "a name"),
        field("imports", lambda v: _is_list(v, lambda each: isinstance(each, str)), "names"),
        field("rules", lambda v: v in RULES, f"one of {', '.join(RULES)}"),
        declarations,
        probe,
        manifest.get("behaviour") == "intermittent",
    )


def _operand(file: Path, layout: str, shape: tuple[int, ...]) -> Operand:
    storage = samebits.load(file)
    if storage.dtype.name not in TYPES or not 0 < math.prod(shape) <= _LARGEST_ARGUMENT:
        raise ValueError(f"{file.name} is no input that check makes: {storage.dtype}{list(shape)}")
    view = eval(VIEWS[layout].format(x="x", module="np", shape=shape), {"np": np, "x": storage})
    if view.shape != shape or not shape:
        raise ValueError(f"{file.name} does not hold a {layout} array of shape {list(shape)}")
    return Operand(np.array(view, view.dtype.newbyteorder("="), order="C"), layout)


def _elements_asked_for(probe: Probe) -> int:
    """A transform's lengths and a random array's size are not bounded by the files."""

    def listed(*names: str) -> list[int]:
        given = (probe.arguments.get(name) for name in names)
        return [n for value in given if value is not None for n in np.ravel(value).tolist()]

    lengths = listed("n", "s", "size")
    if not lengths or "size" in probe.arguments:
        return math.prod(lengths)
    shape = list(probe.shape)
    for axis, length in zip(
        listed("axis", "axes") or range(-len(lengths), 0), lengths, strict=False
    ):
        shape[axis] = max(shape[axis], length)
    return math.prod(shape)


def _is_list(value: Any, fits: Callable[[Any], bool]) -> bool:
    return isinstance(value, list) and all(map(fits, value))


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0


def _is_declaration(name: str, value: Any) -> bool:
    if name == "fast_maths":
        return value is True
    return name in DECLARATIONS and isinstance(value, str) and value.isprintable()


def _is_argument(name: str, value: Any) -> bool:
    def is_small(number: Any) -> bool:
        return isinstance(number, int) and abs(number) <= _LARGEST_ARGUMENT

    if name in _WORDS:
        return value in _WORDS[name]
    return value is None or is_small(value) or _is_list(value, is_small)
