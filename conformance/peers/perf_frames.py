"""Turns what `perf script` prints into the stacks that a symbolizer should give, as JSON.

Usage: perf script --no-inline --no-demangle -F comm,tid,event,ip,sym,dso | perf_frames.py fp|dwarf [FROM=TO]

perf says which samples there are, and at which offsets of which binaries. llvm-symbolizer gives the
frames there, and perf the names that it lacks. Where both are known to go wrong, binutils judge: objdump
names PLT stubs, and nm says which function has an address, since they take a label for one. FROM=TO
replaces the start of the binaries' paths. A frame is `[FUNCTION, PLACE]`, and either may be empty.
"""

import bisect
import collections
import functools
import json
import os
import re
import subprocess
import sys
from typing import NamedTuple

Frame = tuple[str, str]

HEADING = re.compile(r"\s*(.*?) +-?\d+ +(\S+): *(.*)")
LINK = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)")
KERNEL = "[kernel.kallsyms]"
KERNEL_START = 1 << 63
NO_FUNCTION = "[between functions]"


class Link(NamedTuple):
    binary: str
    offset: int
    function: str


def output_of(*words: str, given: str = "") -> str:
    return subprocess.run(
        words, input=given, capture_output=True, text=True, check=False
    ).stdout


def read_samples(
    has_return_addresses: bool,
) -> collections.Counter[tuple[str, str, tuple[Link, ...]]]:
    samples: collections.Counter[tuple[str, str, tuple[Link, ...]]] = (
        collections.Counter()
    )
    for paragraph in sys.stdin.read().strip("\n").split("\n\n"):
        first, *lines = paragraph.strip("\n").split("\n")
        heading = HEADING.fullmatch(first)
        assert heading, first
        links, was_user = [], False
        for line in lines:
            found = LINK.fullmatch(line)
            assert found, line
            offset = int(found[1], 16)
            # perf's unwinder ends a stack with such an address where it has lost its way.
            if was_user and not has_return_addresses and found[3] == "[unknown]":
                break
            links.append(
                Link(found[3], offset - (was_user and has_return_addresses), found[2])
            )
            # It also loses its way in the return from a signal handler, whose tables end too soon for it.
            if not was_user and not has_return_addresses and found[2] == "__restore_rt":
                break
            was_user = was_user or offset < KERNEL_START
        samples[heading[2], heading[1], tuple(links)] += 1
    return samples


@functools.cache
def symbols_in(path: str) -> list[tuple[int, int, str]]:
    """The address, the size and the name of each symbol of code, in order."""
    if path == KERNEL:
        with open("/proc/kallsyms") as file:
            return sorted((int(row[0], 16), 0, row[2]) for row in map(str.split, file))
    found = re.search(r"Build ID: (..)(.*)", output_of("readelf", "-n", path))
    debug_files = (
        [f"/usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug"] if found else []
    )
    listing = output_of("nm", "-S", path, *debug_files) + output_of("nm", "-SD", path)
    rows = re.findall(
        r"^([0-9a-f]{16}) (?:([0-9a-f]{16}) )?[TtWwi] ([^$].*)$", listing, re.MULTILINE
    )
    return sorted(
        (int(address, 16), int(size or "0", 16), name) for address, size, name in rows
    )


def function_at(path: str, address: int) -> str:
    symbols = symbols_in(path)
    position = bisect.bisect(symbols, (address + 1,))
    before = symbols[max(position - 16, 0) : position][::-1]
    holders = [name for start, size, name in before if address < start + size]
    # Assembly code may have no size.
    holders += [name for _, size, name in before[:1] if size == 0 and name != "_init"]
    return holders[0] if holders else ""


def frames_in(path: str, offsets: set[int]) -> dict[int, list[Frame]]:
    rows = [line.split() for line in output_of("readelf", "-lW", path).splitlines()]
    segments = [
        [int(row[at], 16) for at in (1, 2, 4)] for row in rows if row[:1] == ["LOAD"]
    ]
    addresses = {
        offset: offset - start + address
        for offset in offsets
        for start, address, size in segments
        if start <= offset < start + size
    }
    # A signal handler returns to the start of such a function, though no call comes before it.
    signal_returns = {
        start
        for start, _, name in symbols_in(path)
        if re.match("__restore_rt|runtime.sigreturn", name)
    }
    addresses = {
        offset: address + (address + 1 in signal_returns)
        for offset, address in addresses.items()
    }
    listing = output_of("objdump", "-d", "-j.plt", "-j.plt.sec", "-j.plt.got", path)
    stubs: dict[int, str] = {}
    stub = ""
    for line in listing.splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            stub = label[1] if label[1].endswith("@plt") else ""
        elif instruction := re.match(r" +([0-9a-f]+):\t([0-9a-f ]+)", line):
            start = int(instruction[1], 16)
            stubs |= dict.fromkeys(
                range(start, start + len(instruction[2].split())), stub
            )

    flags = ["--output-style=JSON", "--no-demangle", "--no-debuginfod", f"--obj={path}"]
    asked = "".join(f"{address:#x}\n" for address in addresses.values())
    answers = output_of("llvm-symbolizer-22", *flags, given=asked).splitlines()
    frames = {}
    for (offset, address), answer in zip(addresses.items(), answers, strict=True):
        frames[offset] = [
            (
                it["FunctionName"],
                f"{it['FileName']}:{it['Line']}:{it['Column']}" if it["Line"] else "",
            )
            for it in json.loads(answer)["Symbol"]
        ]
        if function := function_at(path, address):
            frames[offset][-1] = (function, frames[offset][-1][1])
        elif not frames[offset][-1][0] and function_at(path, address + 1):
            # A stray word of the stack may point to a function's start. perf names that, and not a call.
            frames[offset] = [(NO_FUNCTION, "")]
        if address in stubs:
            frames[offset] = [(stubs[address], "")]
    return frames


def aliases_in(path: str, used: set[str]) -> list[list[str]]:
    """The groups of names that share an address, and that have one of `used`."""
    groups = collections.defaultdict(set)
    for address, _, name in symbols_in(path):
        groups[address].add(name.split("@")[0])
    return [
        sorted(group) for group in groups.values() if len(group) > 1 and group & used
    ]


def main() -> None:
    old, _, new = "".join(sys.argv[2:]).partition("=")
    samples = read_samples(has_return_addresses=sys.argv[1] == "fp")
    offsets = collections.defaultdict(set)
    for _, _, links in samples:
        for link in links:
            offsets[link.binary].add(link.offset)
    paths = {binary: new + binary.removeprefix(old) for binary in offsets}
    files = {
        binary: path
        for binary, path in paths.items()
        if os.path.isfile(path) and not path.endswith(".map")
    }
    frames = {
        binary: frames_in(path, offsets[binary]) for binary, path in files.items()
    }

    stacks: collections.Counter[tuple[str, str, tuple[Frame, ...]]] = (
        collections.Counter()
    )
    for (event, command, links), count in samples.items():
        stack = []
        for depth, link in enumerate(links):
            # Each function of the vdso has a name with that prefix, and one without.
            by_perf = link.function.removeprefix("__vdso_").replace("[unknown]", "")
            # perf names a return address itself, and not the call before it.
            if link.binary == KERNEL and depth > 0:
                call = function_at(KERNEL, link.offset - 1)
                by_perf = by_perf if call == function_at(KERNEL, link.offset) else call
            *inlined, (function, place) = frames.get(link.binary, {}).get(
                link.offset, [(by_perf, "")]
            )
            is_stub = by_perf.endswith("@plt") or by_perf == "_init"
            function = function or ("" if is_stub else by_perf)
            stack += [*inlined, (function.replace(NO_FUNCTION, ""), place)]
        stacks[event, command, tuple(stack)] += count

    used = {function.split("@")[0] for _, _, stack in stacks for function, _ in stack}
    named = [*files.values(), *(offsets.keys() & {KERNEL})]
    print(
        json.dumps(
            {"aliases": [group for path in named for group in aliases_in(path, used)]}
        )
    )
    for (event, command, frames_of_stack), count in sorted(stacks.items()):
        print(
            json.dumps(
                {
                    "event": event,
                    "command": command,
                    "count": count,
                    "frames": frames_of_stack,
                }
            )
        )


if __name__ == "__main__":
    main()
