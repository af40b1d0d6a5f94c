"""Prints `valid` or `invalid` for each JSON file, as the jsonschema package judges it.

Usage: schema_peer.py SCHEMA.json FILE.json...
"""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator  # type: ignore[import-untyped]


def main(schema_path: Path, paths: list[Path]) -> None:
    schema = json.loads(schema_path.read_bytes())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    for path in paths:
        document = json.loads(path.read_bytes().decode(errors="surrogateescape"))
        print("valid" if validator.is_valid(document) else "invalid", path.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
