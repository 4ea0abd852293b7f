"""Writes output files so that a failure leaves the old file as it was."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `file` in one step, if the block ends without an error.

    A file that cannot be written raises ValueError.
    """
    try:
        # Renaming would put a plain file in the place of a device, a pipe or a link.
        if file.exists() and not file.is_file():
            raise OSError("not a regular file")
        target = Path(os.path.realpath(file))
        draft = target.with_name(f".samebits-{secrets.token_hex(8)}.part")
        stream = draft.open("xb")
        try:
            with stream:
                # Absent, or on a file system without permissions.
                with suppress(OSError):
                    shutil.copymode(target, draft)
                yield stream
                _store(stream)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(f"{file}: cannot be written: {error.strerror or error}") from None


def replace_together(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are written."""
    with ExitStack() as drafts:
        for file, data in contents.items():
            stream = drafts.enter_context(replacing(file))
            stream.write(data)
            _store(stream)


def refuse_other_kind(report: Path) -> None:
    """A report in HTML or XML replaces only another, since a slip of the hand could name data."""
    if report.is_file() and report.suffix.lower() not in (".html", ".htm", ".xml"):
        with suppress(OSError), report.open("rb") as stream:
            if stream.read(64).lstrip()[:2] not in (b"", b"<!", b"<?"):
                raise ValueError(f"{report}: exists, and is no report; name another file")


def _store(stream: BinaryIO) -> None:
    """Writes through to the disk, or a power cut could leave the new name on an empty file."""
    stream.flush()
    os.fsync(stream.fileno())
