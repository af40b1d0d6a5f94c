"""Asks Sentry's `symbolic` package, which wraps the symbolic-symcache crate.

    symcache_peer.py write BINARY CACHE
    symcache_peer.py answer CACHE END

`answer` prints the frames at every address below END, as `record-frames` does.
"""

import importlib
import itertools
import sys
from typing import Any

# The package has no type annotations.
debuginfo: Any = importlib.import_module("symbolic.debuginfo")
symcache: Any = importlib.import_module("symbolic.symcache")


def write(binary: str, path: str) -> None:
    first_object = next(iter(debuginfo.Archive.open(binary).iter_objects()))
    with open(path, "wb") as file:
        symcache.SymCache.from_object(first_object).dump_into(file)


def frames(cache: Any, address: int) -> str:
    return "".join(
        f"{frame.symbol}\n{frame.full_path or '??'}:{frame.line}:0\n"
        for frame in cache.lookup(address)
    )


def answer(path: str, end: int) -> None:
    cache = symcache.SymCache.open(path)
    for text, run in itertools.groupby(range(end), lambda at: frames(cache, at)):
        addresses = list(run)
        print(f"{addresses[0]:#x} {addresses[-1]:#x}\n{text}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", binary, path]:
            write(binary, path)
        case ["answer", path, end]:
            answer(path, int(end, 0))
        case _:
            sys.exit(__doc__)
