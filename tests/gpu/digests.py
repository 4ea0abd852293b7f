"""digests.py DEVICE small|large [WORD...]: the stored digests of the cases of one size.

Words choose the cases whose names have them all.
"""

import sys

from samebits import _core
from samebits.cli.device_tests import compile_kernels


def main(device, size, *words):
    cases = [case for case in _core.cases() if getattr(case, size)]
    cases = [case for case in cases if all(word in case.name for word in words)]
    compile_kernels(cases, device)
    right = 0
    for case in cases:
        if _core.digest_of(case.run(case.inputs(), device)) == case.golden:
            right += 1
        else:
            print(f"wrong: {case.name}")
    print(f"{device}: {right} of {len(cases)} digests match")
    return 0 if 0 < right == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
