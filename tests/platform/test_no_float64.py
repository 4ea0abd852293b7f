"""A device without float64 does all that was asked of it in narrower types."""

import pytest
import torch

import samebits as sb
from samebits._cases import golden_cases
from samebits._machine import find_device
from samebits.cli import device_tests

DEVICE = "opencl:0"


@pytest.fixture
def narrow(isolated):
    return lambda function: isolated(function, SAMEBITS_NO_DEVICE_FLOAT64=1)


def selftest_of_products():
    cases = [case for case in golden_cases() if case.operation == "matmul" and case.small]
    by_type = {case.inputs()[0].dtype: case for case in cases if "float" in case.name}
    device_tests.golden_cases = lambda: [by_type["float64"], by_type["float32"]]
    record = device_tests.Record(find_device(DEVICE))
    device_tests.check_golden(record)
    return record.ok, record.golden_refused, record.golden_passed


def test_the_selftest_goes_on_past_a_refusal(narrow):
    assert narrow(selftest_of_products) == [True, 1, 1]


def float32_in_the_mode():
    def digests(device):
        with sb.torch.reproducible(device=device):
            x = torch.arange(0.1, 7, 0.3)
            return list(map(sb.digest, (x, torch.linspace(0, 1, 7), x**1.5, torch.hann_window(9))))

    with pytest.raises(sb.DeviceError, match="no float64"), sb.torch.reproducible(device=DEVICE):
        torch.ones(2, dtype=torch.float64) * 3
    return digests(DEVICE) == digests("cpu")


def test_float32_formulas_that_are_wider_inside(narrow):
    assert narrow(float32_in_the_mode)
