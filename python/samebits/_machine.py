"""The devices and threads. These are Python functions so that they can be sent to a worker."""

from samebits import _core
from samebits._tensors import to_device


def devices() -> list[_core.Device]:
    """The devices usable in this process, "cpu" first."""
    return _core.devices()


def get_num_threads() -> int:
    """The cap on threads: the last one set, or SAMEBITS_NUM_THREADS, or the number of cores."""
    return _core.get_num_threads()


def set_num_threads(count: int) -> None:
    """Cap the threads that a call on the CPU may use. That changes no result."""
    _core.set_num_threads(count)


def find_device(name: str) -> _core.Device:
    usable = {device.name: device for device in devices()}
    if name not in usable:
        # The library knows why a device is absent, and the full name of one such as "cuda".
        try:
            name = to_device(0, name).device
        except _core.DeviceError as error:
            raise _core.DeviceError(str(error).removeprefix("to_device: ")) from None
    return usable[name]
