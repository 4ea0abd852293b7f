"""The page is that of the usual release of PyTorch, since others split a few operations."""

from pathlib import Path

from scripts import generate_coverage


def test_the_page_of_what_is_covered_is_up_to_date():
    page = Path(__file__).parents[3] / "docs/torch/covered.md"
    assert page.read_text() == generate_coverage.page(), "run `make coverage`"
