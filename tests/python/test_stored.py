"""What released versions stored still opens, and their JSON still has its fields and meaning."""

import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import oracle
import samebits as sb
from samebits.check.bundle import read_bundle
from samebits.cli import main
from stored import write

# Wording may change, and so may the cases that `check` tries.
FREE_FIELDS = {"samebits", "text", "detail", "explanations", "notes", "advice", "example", "script"}
FREE_FIELDS |= {"summary", "cases", "failed", "declined"}


@pytest.fixture(params=["0.1.0"])
def stored(request, check):
    """A copy of what a release stored. The current folder has the inputs."""
    write.write_inputs()
    return Path(shutil.copytree(Path(write.__file__).parent / request.param, "stored"))


def assert_still_holds(then, now, place):
    """Fields may be added, but none may go, or change its type or value."""
    assert type(now) is type(then), place
    if isinstance(then, dict):
        for name, value in then.items():
            if name in FREE_FIELDS:
                assert type(now[name]) is type(value), f"{place}.{name}"
            else:
                assert_still_holds(value, now[name], f"{place}.{name}")
    elif isinstance(then, list):
        for number, pair in enumerate(zip(then, now, strict=True)):
            assert_still_holds(*pair, f"{place}[{number}]")
    else:
        assert now == then, place


@pytest.mark.parametrize("name", write.TERMS)
def test_an_accumulator_opens_and_goes_on(stored, name):
    terms = write.TERMS[name]
    data = (stored / f"{name}.accumulator").read_bytes()
    assert data == write.accumulator_of(terms).to_bytes()
    pickled = pickle.loads((stored / "objects.pickle").read_bytes())[name]
    for total in (sb.Accumulator.from_bytes(data), pickled):
        assert (total.dtype, total.shape, total.count) == (name, (2,), 3)
        total.add(terms[:2])
        both = np.concatenate([terms, terms[:2]])
        oracle.assert_same_bits(total.result(), oracle.sum(both, 0))
        oracle.assert_same_bits(total.norm(), oracle.norm(both, 0))


def test_pickled_results_open(stored):
    then, now = pickle.loads((stored / "objects.pickle").read_bytes()), write.objects()
    assert {name: type(x) for name, x in then.items()} == {name: type(x) for name, x in now.items()}
    for name in ("FirstLast", "Mode", "ModeWithCounts", "Selected", "printed"):
        assert sb.digest(then[name]) == sb.digest(now[name])
    assert then["printed"].printing == now["printed"].printing == (4, False)
    for name in ("Report", "Difference"):
        kept = {field: x for field, x in then[name].to_dict().items() if x is not None}
        assert {"ok", "shape", "findings", "text"} < set(kept)
        assert_still_holds(kept, now[name].to_dict(), name)
        # These read every field, the newer ones too.
        assert dataclasses.replace(then[name]) == then[name]
        assert repr(then[name]).startswith(name)


@pytest.mark.parametrize("name", write.REPORTS)
def test_json_keeps_its_fields(stored, name, capfd):
    then = json.loads((stored / name).read_text())
    assert main([*write.REPORTS[name].split(), "--json"]) == (0 if then["ok"] else 1)
    assert then["version"] == 1
    assert_still_holds(then, json.loads(capfd.readouterr().out), name)


def test_bundles_open_whole_and_replay(stored, check):
    bundles = sorted((stored / "bundles").iterdir())
    assert len(bundles) == 3
    for bundle in bundles:
        then, probe = json.loads((bundle / "bundle.json").read_text()), read_bundle(bundle).probe
        assert then["version"] == 1
        for field in ("op", "arguments", "out", "padding"):
            assert getattr(probe, field) == then[field]
        assert [x.layout for x in probe.operands] == then["layouts"]
        for name, x in probe.named_operands.items():
            oracle.assert_same_bits(x.storage(), np.load(bundle / f"{name}.npy"))
        (result,) = check.report(f"backend.py --replay {bundle}", 1)["results"]
        assert (result["verdict"], result["causes"]) == (then["verdict"], then["causes"])
        check.report(f"numpy --replay {bundle}", 0)


def test_known_failures_stay_known(stored, check):
    known = stored / "known.txt"
    text = known.read_text()
    assert "\nversion 1\n" in text
    line = f"{write.CHECK.removeprefix('check ')} --known {known} --write-known {known}"
    assert [finding["known"] for finding in check.report(line, 0)["findings"]] == [True] * 3
    assert known.read_text() == text
