"""Loads a MessagePack archive with no help, and compares it with the C++'s JSON of that document.

Usage: msgpack_peer.py ARCHIVE.msgpack RECORDED.json
"""

import json
import sys
import zlib
from pathlib import Path

import msgpack  # type: ignore[import-untyped]


def comparable(value: object) -> object:
    """Leaves out class versions and nils, which only one side has, and reads `bin` as text."""
    if isinstance(value, dict):
        return {
            key: comparable(item)
            for key, item in value.items()
            if key != "cereal_class_version" and item is not None
        }
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value


def main(archive: Path, recorded: Path) -> None:
    with archive.open("rb") as file:
        loaded = msgpack.load(file)
    document = json.loads(recorded.read_bytes().decode(errors="surrogateescape"))
    checksum = zlib.crc32(archive.read_bytes()[:-4])
    expected = {
        "format": "symarc",
        "version": 1,
        "document": document,
        "checksum": checksum,
    }
    if comparable(loaded) != comparable(expected):
        sys.exit(f"{archive} does not hold what {recorded} does")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
