"""Damaged text and bundles are read or refused in words. SAMEBITS_FUZZ_ROUNDS sets how many."""

import faulthandler
import json
import os
import random
import re
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

import samebits as sb
from samebits.check.attempt import Attempt
from samebits.check.bundle import read_bundle, write_bundle
from samebits.check.known import read_known
from samebits.check.probe import plain_probe
from samebits.check.probes import FAMILIES, probes_of
from samebits.check.targets import find_target

MOST_SECONDS = 60
MOST_BYTES = 2 << 30

GRID = np.array([[1.5, -0.0, np.nan], [1e-30, np.inf, 7]], np.float32)
TEXTS = {
    "txt": [
        *(show(x) for show in (str, repr) for x in (GRID, GRID + 1j, GRID > 1, GRID[:0])),
        repr(torch.tensor(GRID, dtype=torch.bfloat16, requires_grad=True)),
        repr(torch.arange(6).reshape(2, 3).max(1)),
        repr(np.arange(2000)),
        ">>> x\n{'a': [np.float32(1.5), 0x1.8p3], 'b': (1, 2)}",
        "E   out[0] = 1.5, ref[0] = nan(ind)\nE   out[1] = 2.5f, ref[1] = 0x1p3",
        "x: Columns 1 to 2 0.01 *\n 1.5000 2.0000\n\nColumns 3 to 3 1.2\n[ CPUFloatType{1,3} ]",
        "result[0]: hal.buffer_view\n2x2xf32=[1 2][3 4]\n(2, 2)\nCPU\n1 2\n\nGPU\n3 4",
        "     a   ...    b\n0  0.5   ...  1.5\n..  ...  ...  ...\n9  2.5  ...  NaN",
        "# note\n1 2e5 -3\n4 5 6\n",
    ],
    "csv": ['a,b\n1.5,"2"\n-inf,3\n', "1,5;2,5\r\n3;4\r\n", ",x\n0,(1+2j)\n1,3j\n"],
    "json": ['{"a": [[1, 2.5], [NaN, -Infinity]], "b": true}', "[[[]], [[]]]"],
}
PIECES = [
    *"[](){},;:=.+-eEjx'\"#\\\n\t\0 09",
    *(
        "...",
        "nan",
        "True",
        "dtype=",
        "shape=(",
        "size=(",
        "tensor(",
        "array(",
        "0x",
        "1e999999999",
    ),
    *("9" * 30, "9" * 5000, "[" * 2000, "\N{MINUS SIGN}", "\N{ARABIC-INDIC DIGIT ONE}", "\ufeff"),
]
FIELDS = [
    *(None, True, -1, 0, 1, 2, 2**24, 2**31, 2**63, 1.0, float("nan"), "", "x", "float16", "last"),
    *([], [[]], [0], [[0]], [[1] * 70], [[2**24]], [-1, 0], {}, {"axis": 9}, {"k": None}),
]


def rounds(usual):
    return range(int(os.environ.get("SAMEBITS_FUZZ_ROUNDS", usual)))


@contextmanager
def capped(seed):
    """A hang ends the run, and greed is a MemoryError, which no test here expects."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + MOST_BYTES, before[1]))
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True, file=2)
    try:
        yield random.Random(seed)
    except Exception as error:
        raise AssertionError(f"seed {seed}") from error
    finally:
        faulthandler.cancel_dump_traceback_later()
        resource.setrlimit(resource.RLIMIT_AS, before)


def damaged(text, draw):
    for _ in range(draw.randint(1, 3)):
        start = draw.randint(0, len(text))
        piece = draw.choice(["", draw.choice(PIECES), text[draw.randint(0, start) : start]])
        text = text[:start] + piece + text[start + draw.choice([0, 0, 1, 1, 4, 99]) :]
    return text


def read_or_refused(read, path, *arguments, **options):
    try:
        return read(path, *arguments, **options)
    except ValueError as error:
        assert re.fullmatch(rf"{re.escape(str(path))}.{{8,600}}", str(error))
        return None


@pytest.mark.parametrize("suffix", TEXTS)
def test_printed_text(tmp_path, suffix):
    file, outcomes = tmp_path / f"x.{suffix}", set()
    for seed in rounds(500):
        with capped(seed) as draw:
            file.write_text(damaged(draw.choice(TEXTS[suffix]), draw))
            dtype = draw.choice([None, None, "float16", "int8", "uint64", "complex64", "bool"])
            x = read_or_refused(sb.load, file, dtype=dtype)
            outcomes.add(x is None)
            assert x is None or sb.diff(x, x).differing == 0
    assert outcomes == {True, False}


def test_known_failures(tmp_path):
    file, outcomes = tmp_path / "known.txt", set()
    for seed in rounds(300):
        with capped(seed) as draw:
            file.write_text(damaged("version 1\nsum float32 wrong # why\nfft.fft *\n", draw))
            outcomes.add(read_or_refused(read_known, file) is None)
    assert outcomes == {True, False}


def with_one_change(value, draw):
    if not (isinstance(value, dict | list) and value) or draw.random() < 0.1:
        return draw.choice(FIELDS)
    changed = value.copy()
    place = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[place] = with_one_change(value[place], draw)
    return changed


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("fft", {"n": 2**23, "axis": 0}),
        ("irfftn", {"s": (2**13, 2**13)}),
        ("random_bits", {"size": (2**13, 2**13)}),
    ],
)
def test_a_small_bundle_cannot_ask_for_a_huge_result(tmp_path, op, arguments):
    x = np.ones(2, np.uint64) if "random" in op else np.ones((2, 3), np.complex64)
    attempt = Attempt(plain_probe(op, "", x, **arguments), "wrong", "")
    write_bundle(tmp_path, find_target("samebits"), "1", attempt)
    with pytest.raises(ValueError, match="ask for more than"):
        read_bundle(tmp_path)


def test_bundles(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda file: None)  # It would take most of the time.
    target, folder, outcomes = find_target("samebits", [], "any"), tmp_path / "bundle", set()
    families = {family.probes: op for op, family in FAMILIES.items()}
    probes = [
        probe
        for op in (*families.values(), "topk", "var", "fma", "fft")
        for probe in probes_of(op, FAMILIES[op].types[0], 0)
        if probe.size < 400
    ]
    for seed in rounds(300):
        with capped(seed) as draw:
            shutil.rmtree(folder, ignore_errors=True)
            write_bundle(folder, target, "1", Attempt(draw.choice(probes), "wrong", ""))
            manifest = folder / "bundle.json"
            if draw.random() < 0.8:
                fields = json.loads(manifest.read_text())
                manifest.write_text(json.dumps(with_one_change(fields, draw)))
            else:
                file = draw.choice([manifest, *sorted(folder.glob("*.npy"))])
                file.write_bytes(
                    damaged(file.read_text("latin-1"), draw).encode("latin-1", "replace")
                )
            outcomes.add(read_or_refused(read_bundle, folder) is None)
    assert outcomes == {True, False}
