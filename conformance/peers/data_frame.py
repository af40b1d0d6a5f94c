"""Takes addresses from numpy to a DataFrame of all their frames, by symarc or by symbolic.

    data_frame.py symarc INDEX ADDRESSES
    data_frame.py symbolic SYMCACHE ADDRESSES

ADDRESSES is a file of 64-bit integers. It prints the seconds, the most bytes that were resident
beyond those of the open index and the addresses, and the number of frames.
"""

import importlib
import re
import sys
import time
from pathlib import Path
from typing import Any

# The types of these are not installed where this file is checked.
numpy: Any = importlib.import_module("numpy")
pandas: Any = importlib.import_module("pandas")


def by_symarc(index: Any, addresses: Any) -> Any:
    return pandas.DataFrame(index.lookup_columns(addresses))


def by_symbolic(index: Any, addresses: Any) -> Any:
    """It has no columns and no demangler, so it does less. Its texts are shared as ours are."""
    positions, depths, functions, files, lines = [], [], [], [], []
    texts: dict[str, str] = {}
    for position, address in enumerate(addresses.tolist()):
        for depth, frame in enumerate(index.lookup(address)):
            positions.append(position)
            depths.append(depth)
            functions.append(texts.setdefault(frame.symbol, frame.symbol))
            files.append(texts.setdefault(frame.full_path, frame.full_path))
            lines.append(frame.line)
    return pandas.DataFrame(
        {
            "position": numpy.array(positions, "uint32"),
            "depth": numpy.array(depths, "uint16"),
            "function": pandas.Series(functions, dtype=object),
            "file": pandas.Series(files, dtype=object),
            "line": numpy.array(lines, "uint32"),
        }
    )


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+) kB", status)[0])


def main(package: str, path: str, addresses_path: str) -> None:
    if package == "symarc":
        index, work = importlib.import_module("symarc").open(path), by_symarc
    else:
        # A mapped file would become resident during the lookups, and count against them.
        cache_class = importlib.import_module("symbolic.symcache").SymCache
        index, work = cache_class.from_bytes(Path(path).read_bytes()), by_symbolic
    addresses = numpy.fromfile(addresses_path, "uint64")

    # This sets the peak back to what is resident now: see proc_pid_clear_refs(5).
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    frames = work(index, addresses)
    print(time.perf_counter() - start, resident_bytes("VmHWM") - before, len(frames))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("symarc", "symbolic"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
