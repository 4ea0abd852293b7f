"""The worked example of a Triton kernel. `make test-triton` runs it, beside Triton."""

import pytest
import torch

from examples.triton import attention as example


def test_the_bug_fails_and_its_cause_is_named():
    with pytest.raises(AssertionError, match="padded_terms"):
        example.main([])


def test_the_fixed_kernel_passes():
    example.main(["--fixed"])


def test_the_example_inputs_hide_the_bug():
    inputs = example.example_inputs()
    assert torch.equal(example.attention(*inputs), example.attention(*inputs, fixed=True))


LAYOUTS = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.mT.contiguous().mT,
    "stepped": lambda x: torch.stack([x, -x], dim=-1)[..., 1],
    "broadcast": lambda x: x[:, :1].expand_as(x),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("queries", "keys", "width", "value_width"), [(1, 1, 1, 1), (33, 31, 5, 40), (7, 97, 72, 3)]
)
def test_the_fixed_kernel_takes_any_shape_and_layout(layout, queries, keys, width, value_width):
    generator = torch.Generator().manual_seed(0)
    shapes = (queries, width), (keys, width), (keys, value_width)
    inputs = [LAYOUTS[layout](torch.randn(2, 2, *shape, generator=generator)) for shape in shapes]
    torch.testing.assert_close(example.attention(*inputs, fixed=True), example.reference(*inputs))
