"""Small calls as a user would make them, with errors turned into text that can leave a process."""

import numpy as np

import samebits as sb

X = np.array([1, 7, 3, 3], np.float32)
RIGHT = "right"

# What breaks argmax's kernel alone, in each language.
BROKEN_ARGMAX = {
    "cuda:0": {"STANDIN_EDIT": "find_extremes(=>planted_error find_extremes("},
    "opencl:0": {"POCL_EXTRA_BUILD_FLAGS": "-Dfind_extremes=planted_error+"},
}
DEVICES = list(BROKEN_ARGMAX)


def outcome(call, expected):
    try:
        result = np.asarray(call()).tolist()
    except (sb.DeviceError, MemoryError) as error:
        return f"{type(error).__name__}: {error}"
    return RIGHT if result == expected else f"got {result}"


def argmax_on(device, x=X):
    return outcome(lambda: sb.argmax(x, device=device), 1)


def mode_on(device):
    return outcome(lambda: sb.mode(X, device=device).values, 3)


def argmax_on_each(*devices):
    return [argmax_on(device) for device in devices]
