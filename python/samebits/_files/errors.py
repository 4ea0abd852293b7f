"""The readers' limits and the wording of their errors. They give the cause; `about` the file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MOST_TEXT_BYTES = 64 << 20
MOST_NESTING = 32
MOST_MEMBERS = 100_000
LONGEST_KEY = 1_000

_LISTED_KEYS = 12
_QUOTED_CHARACTERS = 40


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


def too_deep() -> ValueError:
    return ValueError(f"nested more than {MOST_NESTING} deep")


def too_many() -> ValueError:
    return ValueError(f"holds more than {MOST_MEMBERS:,} separate items")


def repeated_key(key: str) -> ValueError:
    return ValueError(f"ambiguous: two items have the key {quoted(key)}")


def missing_package(package: str) -> ValueError:
    return ValueError(f"reading it needs a package that is missing; install {package}")


def quoted(text: str) -> str:
    """Short, and with control characters escaped, since it comes from the file."""
    return repr(text[:_QUOTED_CHARACTERS]) + "..." * (len(text) > _QUOTED_CHARACTERS)


def listed(keys: Iterable[str]) -> str:
    names = list(keys)
    rest = len(names) - _LISTED_KEYS
    shown = ", ".join(repr(name)[1:-1] for name in names[:_LISTED_KEYS])
    return f"{shown} and {rest:,} more" if rest > 0 else shown
