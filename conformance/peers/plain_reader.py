"""Reads a symbol table in cereal JSON as most scripts would, and prints what it understood.

Usage: plain_reader.py TABLE.json

Its faults are left in, for `symarc fuzz reader` to find.
"""

import json
import sys
from typing import Any

Object = dict[str, Any]


def read_range(saved: Object) -> Object:
    return {"low": int(saved["low"]), "high": int(saved["high"])}


def read_place(saved: Object) -> Object:
    return {"file": str(saved["file"]), "line": int(saved["line"])}


def read_inline(saved: Object) -> Object:
    return {**read_place(saved), "func": str(saved["func"])}


def read_row(saved: Object) -> Object:
    return {
        **read_place(saved),
        "col": int(saved["col"]),
        "address": read_range(saved["address"]),
        "discriminator": int(saved["discriminator"]),
    }


def read_symbol(saved: Object) -> Object:
    return {
        **read_inline(saved),
        "address": read_range(saved["address"]),
        "load_address": int(saved["load_address"]),
        "inlines": [read_inline(each) for each in saved["inlines"]],
        "dwarf_info": [read_row(each) for each in saved["dwarf_info"]],
    }


def main(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        table = json.load(file)
    json.dump({"symbols": [read_symbol(each) for each in table["symbols"]]}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
