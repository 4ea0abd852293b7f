"""The benchmark's options. Run it through `make bench`, with options in ARGS."""

import argparse
import os
import time
from pathlib import Path

# Each library reads its variable as it loads. NumPy's names for AVX-512 changed in 2.4.
PEERS_HELD_TO_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL "
    "AVX512_ICL AVX512_SPR",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description="Time samebits beside its peers.")
    parser.add_argument("words", nargs="*", help="time only the cases whose names have them all")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="default: 1 2")
    parser.add_argument(
        "--part",
        choices=("operations", "layers", "models", "shapes", "clusters"),
        help="default: operations and layers",
    )
    parser.add_argument("--log", type=Path, help="add results to this file; skip those that it has")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--isa", choices=["avx2"], help="hold both sides to this instruction set")
    where.add_argument("--device", help="a GPU such as cuda:0, against PyTorch's CUDA kernels")
    options = parser.parse_args()
    if options.device and not options.device.startswith("cuda"):
        parser.error(f"--device must be a CUDA device, got '{options.device}'")
    if min(options.threads) < 1:
        parser.error("--threads must be at least 1")

    device = options.device or (f"cpu:{options.isa}" if options.isa else "cpu")
    if device != "cpu" and options.part not in (None, "operations"):
        parser.error("only the operations take --isa or --device")

    # Inherited settings could hold OpenBLAS below its best.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    if options.isa:
        os.environ.update(PEERS_HELD_TO_AVX2)

    from bench import contests, machine, parts, report, results
    from samebits import DeviceError

    usual = ["operations", "layers"] if device == "cpu" else ["operations"]
    entries = [
        entry
        for part in ([options.part] if options.part else usual)
        for entry in parts.PARTS[part](device)
        if all(word in entry.name for word in options.words)
    ]
    if not entries:
        parser.error(f"no case has {' and '.join(options.words)} in its name")
    log = results.Log(options.log or Path(os.devnull))
    try:
        setting = machine.setting(device)
        log.begin(setting)
        print(report.heading(setting), flush=True)
        for entry in entries:
            if entry.name in log.results:
                continue
            start, measured = time.monotonic(), []
            for result in entry.measure(options.threads):
                print(report.line(report.cells(result).values()), flush=True)
                measured.append(result)
            log.add(entry.name, measured, time.monotonic() - start)
    except (DeviceError, contests.WrongAnswer) as error:
        parser.exit(1, f"bench: {error}\n")
    if not options.words:
        log.complete()
    print(report.NOTES)


if __name__ == "__main__":
    main()
