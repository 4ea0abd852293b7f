"""The golden digests are the oracle's, and every device reproduces them."""

import inspect
import shutil
from types import SimpleNamespace

import pytest

import samebits as sb
from samebits import _core
from samebits._cases import (
    function_named,
    golden_cases,
    keywords,
    large_cases,
    operation_cases,
    outputs_of,
)
from scripts.update_golden import (
    GOLDEN,
    LARGE,
    digest_on,
    library_entries,
    oracle_digest,
    read_digests,
    update,
)


def test_names_are_unique():
    names = [case.name for case in _core.cases()]
    assert len(set(names)) == len(names)


def test_the_file_holds_the_oracles_digests_and_no_others():
    expected = [f"{oracle_digest(case)} {case.name}" for case in golden_cases()]
    assert GOLDEN.read_text().splitlines() == expected


def test_the_library_embeds_the_file():
    assert {case.name: case.golden for case in golden_cases()} == read_digests(GOLDEN)


def test_the_large_cases_have_the_digests_that_the_cpu_gives_today():
    embedded = {case.name: case.golden for case in large_cases()}
    assert embedded == read_digests(LARGE)
    assert embedded == {case.name: digest_on("cpu", case) for case in large_cases()}


def test_every_device_reproduces_them_through_the_public_functions(device):
    golden = read_digests(GOLDEN)
    wrong = []
    for case in golden_cases():
        inputs = [tensor.numpy() for tensor in case.inputs()]
        result = function_named(case.operation)(*inputs, **keywords(case), device=device)
        outputs = [sb.to_device(output, "cpu") for output in outputs_of(result)]
        if _core.digest_of(outputs) != golden[case.name]:
            wrong.append(case.name)
    assert wrong == []


def test_every_public_operation_has_cases():
    operations = {
        name
        for module in (sb, sb.fft)
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__.startswith("samebits") and not name.startswith("_")
        if "device" in inspect.signature(function).parameters
    }
    operations |= {row.name for row in _core.primitives()}
    assert {case.operation for case in operation_cases()} == operations - {"to_device"}


@pytest.fixture
def two_cases(tmp_path):
    """A file that holds the digests of two cases, and those cases."""
    path, cases = tmp_path / "golden.txt", golden_cases()[:2]
    path.touch()
    assert update(path, library_entries(cases), replace=False) == []
    return path, cases


def test_updating_adds_lines(two_cases):
    path, _ = two_cases
    assert update(path, library_entries(golden_cases()[:3]), replace=False) == []
    assert path.read_text().splitlines() == GOLDEN.read_text().splitlines()[:3]


def test_updating_changes_a_line_only_when_told_to(two_cases):
    path, cases = two_cases
    right = path.read_text()
    path.write_text("0" * 32 + right[32:])
    (objection,) = update(path, library_entries(cases), replace=False)
    assert f"{cases[0].name} would be changed" in objection
    assert path.read_text() != right
    assert update(path, library_entries(cases), replace=True) == []
    assert path.read_text() == right


def test_updating_drops_a_line_only_when_told_to(two_cases):
    path, cases = two_cases
    (objection,) = update(path, library_entries(cases[:1]), replace=False)
    assert f"{cases[1].name} would be dropped" in objection
    assert len(read_digests(path)) == 2
    assert update(path, library_entries(cases[:1]), replace=True) == []
    assert list(read_digests(path)) == [cases[0].name]


def test_updating_refuses_a_reference_that_disagrees_with_the_oracle(tmp_path):
    path = shutil.copy(GOLDEN, tmp_path / "golden.txt")
    faulty = SimpleNamespace(
        name="faulty",
        operation="argmax",
        arguments={},
        large=False,
        inputs=lambda: [sb.to_device([1, 2], "cpu")],
        run=lambda inputs, device: [sb.argmin(*inputs)],
    )
    assert update(path, library_entries([faulty]), replace=True) == [
        "cpu:reference and the oracle disagree on faulty"
    ]
    assert path.read_text() == GOLDEN.read_text()


def test_updating_refuses_a_large_case_that_the_cpu_answers_otherwise(tmp_path):
    path = shutil.copy(LARGE, tmp_path / "large.txt")
    faulty = SimpleNamespace(
        name="faulty",
        large=True,
        inputs=list,
        run=lambda inputs, device: [sb.to_device(device == "cpu", "cpu")],
    )
    assert update(path, library_entries([faulty]), replace=True) == [
        "cpu:reference and cpu disagree on faulty"
    ]
    assert path.read_text() == LARGE.read_text()
