"""Reads the answers that the C++ and LLVM have given, from which the tests take their values."""

import json
import re
from pathlib import Path

import symarc

ROOT = Path(__file__).resolve().parents[2]
RECORDED = ROOT / "conformance/recorded"
SAMPLES = ROOT / "conformance/samples"
ARCHIVES = RECORDED / "archives"
BINARIES = RECORDED / "binaries"

LEDGER = BINARIES / "ledger-gcc-O2"
# As readelf prints it.
LEDGER_BUILD_ID = "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7"
MESH = ARCHIVES / "mesh.json"
PROFILE = ARCHIVES / "causal-rocprofsys.json"

# ledger.c gives one function both names. LLVM takes the weak one, and symarc the global one.
ALIASES = {"audit_alias": "audit"}


def parsed(path):
    return json.loads(path.read_bytes().decode("utf-8", "surrogateescape"))


def saved_records(path):
    (root,) = parsed(path).values()
    return root["causal"]["records"]


def llvm_frames(name):
    """For each address, llvm-symbolizer's frames as (mangled, file, line, column)."""
    answers = {}
    for block in (RECORDED / f"frames/{name}.txt").read_text().strip().split("\n\n"):
        span, *lines = block.split("\n")
        frames = []
        for function, place in zip(lines[::2], lines[1::2], strict=True):
            file, line, column = place.rsplit(":", 2)
            frames.append(
                (
                    ALIASES.get(function, function),
                    "" if file == "??" else file,
                    int(line),
                    int(column),
                )
            )
        first, last = (int(address, 16) for address in span.split())
        answers.update(dict.fromkeys(range(first, last + 1), frames))
    return answers


def as_llvm(frames):
    return [(frame.mangled, frame.file, frame.line, frame.column) for frame in frames]


def of_rank(profile, rank):
    """The text of a recorded profile, with `rank` before the digits of its startup times."""
    return re.sub(rb'(startup_time": |<startup_time>)', rb"\g<1>%d" % rank, profile.read_bytes())


def llvm_rows(answers):
    """What `lookup_columns` should give for these frames of `llvm_frames`, as tuples."""
    return [
        (position, depth, symarc.readable_name(function), *place)
        for position, frames in enumerate(answers)
        for depth, (function, *place) in enumerate(frames)
    ]


def rows_of(columns):
    return list(zip(*columns.values(), strict=True))
