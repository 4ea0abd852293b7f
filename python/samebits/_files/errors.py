"""The readers' limits and the wording of their errors. They give the cause; `about` the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from samebits._wording import quoted

MOST_TEXT_BYTES = 64 << 20
MOST_MEMBERS = 100_000


@contextmanager
def about(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"{name}: cannot be read: {error.strerror or error}") from None
    except MemoryError as error:
        raise MemoryError(f"{name}: {str(error) or 'too large for the memory'}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def damaged(cause: object) -> ValueError:
    return ValueError(f"truncated or damaged ({cause})")


def too_many() -> ValueError:
    return ValueError(f"holds more than {MOST_MEMBERS:,} separate items")


def missing_package(package: str) -> ValueError:
    return ValueError(f"reading it needs a package that is missing; install {package}")


def elided() -> ValueError:
    return ValueError(
        'elided: "..." stands for elements that were left out; save the array, or print it '
        "after set_printoptions(threshold=sys.maxsize)"
    )


def not_a_number(word: str, where: str) -> ValueError:
    return elided() if "..." in word else ValueError(f"{where}: {quoted(word)} is not a number")
