"""A reference function on the command line, as FILE.py:NAME."""

import importlib.util
import sys
from pathlib import Path

from samebits._judge import Reference
from samebits._wording import printable, quoted


def names_reference(operation: str) -> bool:
    return operation.rpartition(":")[0].endswith(".py")


def load_reference(operation: str) -> Reference:
    """It runs the file, as importing it would."""
    file, _, name = operation.rpartition(":")
    path = Path(file)
    if not path.is_file():
        raise ValueError(f"{printable(file)}: there is no such file")
    spec = importlib.util.spec_from_file_location("samebits_reference", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise ValueError(f"{printable(file)}: raised {printable(repr(error))}") from error
    if not callable(reference := getattr(module, name, None)):
        raise ValueError(f"{printable(file)}: has no function or module named {quoted(name)}")
    return reference  # type: ignore[no-any-return]
