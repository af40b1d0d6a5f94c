"""Writes a CPU profile, in gperftools' format, with one sample at each instruction of some functions.

Usage: every_instruction.py PROGRAM PATTERN >PROFILE

PROGRAM is position-independent, with its code from its second page on, as GNU ld lays it out.
PATTERN finds the functions by their mangled names.
"""

import os
import re
import struct
import subprocess
import sys

LOAD_ADDRESS = 0x5555_5555_4000
CODE_OFFSET = 0x1000
HEADER = [0, 3, 0, 1000, 0]
TRAILER = [0, 1, 0]


def output_of(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def main() -> None:
    program, pattern = sys.argv[1:]
    words = list(HEADER)
    for name in re.findall(rf" [TtW] (\S*(?:{pattern})\S*)", output_of("nm", program)):
        listing = output_of(
            "objdump", "--no-show-raw-insn", f"--disassemble={name}", program
        )
        for address in re.findall(r"^ +([0-9a-f]+):", listing, re.MULTILINE):
            # One sample, whose stack has one address.
            words += [1, 1, LOAD_ADDRESS + int(address, 16)]
    words += TRAILER
    start, end = LOAD_ADDRESS + CODE_OFFSET, LOAD_ADDRESS + os.path.getsize(program)
    maps = (
        f"{start:x}-{end:x} r-xp {CODE_OFFSET:x} 00:00 0 {os.path.abspath(program)}\n"
    )
    sys.stdout.buffer.write(struct.pack(f"{len(words)}Q", *words) + maps.encode())


if __name__ == "__main__":
    main()
