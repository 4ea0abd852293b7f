"""Runs the case list on the stand-in, to learn the kernels and which cases use them."""

import os
from pathlib import Path
from typing import NamedTuple

import harness
from images import Image

from samebits import _core
from samebits._cases import golden_cases


class Survey(NamedTuple):
    wrong: list[str]
    """The cases that missed their golden digest."""
    launches: dict[str, list[str]]
    """For each case, the labels of its kernels."""
    images: dict[str, Image]
    """For each label: the kernel's name, a hyphen, and a hash of this specialisation."""


def kernel_name(label):
    return label.partition("-")[0]


def kernel_files():
    files = (harness.ROOT / "src").rglob("*.cl")
    return {file.stem: file for file in files if not file.stem.startswith("prelude_")}


def covering(launches):
    """Few of the cases, which between them launch every kernel that any of them does."""
    reached = set()
    for name in sorted(launches, key=lambda name: -len(launches[name])):
        if not reached.issuperset(launches[name]):
            reached.update(launches[name])
            yield name


def sample(launches):
    """Few of the cases, which between them reach every kernel's file and some specialisations."""
    files = {name: list(map(kernel_name, labels)) for name, labels in launches.items()}
    return sorted({*covering(files), *list(files)[::61]})


def is_golden(case, device):
    return _core.digest_of(case.run(case.inputs(), device)) == case.golden


def first_wrong_case(device, operation=None):
    cases = (case for case in golden_cases() if operation in (None, case.operation))
    return next((case.name for case in cases if not is_golden(case, device)), None)


def run_recorded(names):
    wrong, launches = [], {}
    with (Path(os.environ["STANDIN_RECORD"]) / "launches").open("w+") as log:
        for case in golden_cases():
            if names is not None and case.name not in names:
                continue
            if not is_golden(case, "cuda:0"):
                wrong.append(case.name)
            launches[case.name] = log.read().split()
    return wrong, launches


def take_survey(isolated, record, names=None, **variables):
    wrong, launches = isolated(run_recorded, names, STANDIN_RECORD=record, **variables)
    images = {file.stem: Image.parse(file.read_bytes()) for file in sorted(record.glob("*.image"))}
    assert images, "the stand-in recorded no kernel"
    return Survey(wrong, launches, images)
