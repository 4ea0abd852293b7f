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


def is_golden(case, device):
    return _core.digest_of(case.run(case.inputs(), device)) == case.golden


def run_recorded():
    wrong, launches = [], {}
    with (Path(os.environ["STANDIN_RECORD"]) / "launches").open("w+") as log:
        for case in golden_cases():
            if not is_golden(case, "cuda:0"):
                wrong.append(case.name)
            launches[case.name] = log.read().split()
    return wrong, launches


def take_survey(isolated, record):
    wrong, launches = isolated(run_recorded, STANDIN_RECORD=record)
    images = {file.stem: Image.parse(file.read_bytes()) for file in sorted(record.glob("*.image"))}
    assert images, "the stand-in recorded no kernel"
    return Survey(wrong, launches, images)
