"""Loads an exported table with csv, json and sqlite3, and compares it with the archives' values.

Usage: tables_peer.py TABLE ROWS.csv ROWS.jsonl ARCHIVE.json...
"""

import csv
import json
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Object = dict[str, Any]

KINDS = ["function", "data", "unknown"]
BINDINGS = ["local", "global", "weak", "unknown"]
VISIBILITIES = ["default", "internal", "hidden", "protected", "unknown"]
FLAGS = [
    "begin_statement",
    "end_sequence",
    "line_block",
    "prologue_end",
    "epilogue_begin",
]
PERIOD_KEYS = ["sum", "count", "min", "max", "sqr", "mean", "stddev"]


class Bits(int):
    """An address or a hash, which a table must hold as text."""


def extent(address: Object) -> Object:
    low, high = address["low"], address["high"]
    return {
        "low": Bits(low),
        "high": Bits(high),
        "size": high - low if high >= low else None,
    }


def frame(info: Object) -> Object:
    row = {"mangled": info["func"], "file": info["file"], "line": info["line"]}
    # Not every object has `dfunc`. It takes `f` for `float`, and gives up on `name@VERSION`.
    if not info["func"].startswith("_Z"):
        row["function"] = info["func"]
    elif "dfunc" in info and "@" not in info["func"]:
        row["function"] = info["dfunc"]
    return row


def symbols(table: Object) -> Iterator[Object]:
    is_cpps = table.get("convention", 0) == 0
    for position, symbol in enumerate(table["symbols"]):
        own = symbol["inlines"][-1] if is_cpps and symbol["inlines"] else symbol
        yield {
            "symbol": position,
            **extent(symbol["address"]),
            "load_address": Bits(symbol["load_address"]),
            **frame(own),
            "innermost_file": symbol["file"] if is_cpps else None,
            "innermost_line": symbol["line"] if is_cpps else None,
            "name": symbol.get("name", ""),
            "kind": KINDS[symbol.get("kind", -1)],
            "binding": BINDINGS[symbol.get("binding", -1)],
            "visibility": VISIBILITIES[symbol.get("visibility", -1)],
            "section": symbol.get("section", {}).get("name", ""),
            "inlines": len(symbol["inlines"]),
            "rows": len(symbol["dwarf_info"]),
            "convention": "rocprof" if is_cpps else "symarc",
            "binary": table.get("binary", {}).get("path", ""),
            "build_id": table.get("binary", {}).get("build_id", ""),
        }


def rows(table: Object) -> Iterator[Object]:
    owners = [
        (position, each["dwarf_info"]) for position, each in enumerate(table["symbols"])
    ]
    for position, line_rows in [*owners, (None, table.get("unattached_rows", []))]:
        for row in line_rows:
            yield {
                "symbol": position,
                **extent(row["address"]),
                **{key: row[key] for key in ["file", "line", "discriminator"]},
                "column": row["col"],
                **{
                    flag: bool(row.get("flags", 0) >> bit & 1)
                    for bit, flag in enumerate(FLAGS)
                },
            }


def inlines(table: Object) -> Iterator[Object]:
    for symbol_position, symbol in enumerate(table["symbols"]):
        for position, inline in enumerate(symbol["inlines"]):
            row = {"symbol": symbol_position, "inline": position, **frame(inline)}
            if not inline.get("calls"):
                yield {**row, "low": None, "depth": None, "call_file": None}
            for call in inline.get("calls", []):
                place = {
                    "call_file": call["file"],
                    "call_line": call["line"],
                    "call_column": call["col"],
                }
                yield {
                    **row,
                    **extent(call["address"]),
                    "depth": call["depth"],
                    **place,
                }


def of_records(profile: Object, key: str) -> Iterator[tuple[Object, Object, Object]]:
    """Each experiment or sample, with its record and the columns that say where it stands."""
    [root] = profile.values()
    for record_position, record in enumerate(root["causal"]["records"]):
        for position, item in enumerate(record[key + "s"]):
            yield item, record, {"record": record_position, key: position}


def numbers(item: Object) -> Object:
    found = {
        key: value for key, value in item.items() if isinstance(value, int | float)
    }
    found.pop("cereal_class_version", None)
    return found


def experiments(profile: Object) -> Iterator[Object]:
    for experiment, record, positions in of_records(profile, "experiment"):
        selection, periods = experiment["selection"], experiment.get("period_stats", {})
        yield {
            **positions,
            **numbers(record),
            **numbers(experiment),
            **{key: Bits(address) for key, address in numbers(selection).items()},
            **frame(selection["info"]),
            **extent(selection["info"]["address"]),
            "load_address": Bits(selection["info"]["load_address"]),
            **{f"period_{key}": periods.get(key) for key in PERIOD_KEYS},
        }


def progress_points(profile: Object) -> Iterator[Object]:
    for experiment, _, positions in of_records(profile, "experiment"):
        for point in experiment["progress_points"]:
            yield {
                **positions,
                **numbers(point),
                "name": point["name"],
                "hash": Bits(point["hash"]),
                **{key: experiment[key] for key in ["virtual_speedup", "duration"]},
                **frame(experiment["selection"]["info"]),
                "symbol_address": Bits(experiment["selection"]["symbol_address"]),
            }


def samples(profile: Object) -> Iterator[Object]:
    for sample, _, positions in of_records(profile, "sample"):
        info = sample["info"]
        row = {
            **positions,
            "count": sample["count"],
            "location": sample["location"],
            **frame(info),
        }
        if "dlinfo" not in sample:
            yield {
                **row,
                **extent(info["address"]),
                "load_address": Bits(info["load_address"]),
            }
            continue
        for column, key in [("module", "location"), ("dynamic_symbol", "symbol")]:
            row[column] = sample["dlinfo"][key]["name"]
            row[f"{column}_address"] = Bits(sample["dlinfo"][key]["address"])
        yield {**row, "address": Bits(info["address"]), "low": None}


TABLES: dict[str, Callable[[Object], Iterator[Object]]] = {
    "symbols": symbols,
    "rows": rows,
    "inlines": inlines,
    "experiments": experiments,
    "progress-points": progress_points,
    "samples": samples,
}


def original_bytes(text: str) -> bytes:
    """Undoes the escapes, as the manual says to."""
    escape = rb"\\x(00|5c|[89a-f][0-9a-f])"
    return re.sub(escape, lambda found: bytes([int(found[1], 16)]), text.encode())


def check_cell(
    expected: object, in_csv: str, in_json: object, in_sqlite: object
) -> None:
    if expected is None:
        assert (in_csv, in_json) == ("", None)
    elif isinstance(expected, Bits):
        assert in_csv == in_json == in_sqlite == f"0x{expected:016x}"
    elif isinstance(expected, str):
        assert isinstance(in_json, str)
        assert original_bytes(in_json) == expected.encode(errors="surrogateescape")
        assert in_csv.removeprefix("'") == in_json
        assert not re.match(r"\s*[=+\-@]|[\t\r]", in_csv)
        assert in_sqlite == in_csv or re.fullmatch(r"[0-9.e]+", in_csv)
    else:
        assert in_json == expected and type(in_json) is type(expected)
        assert json.loads(in_csv) == expected
        # SQLite has no integer above this, and only a range that is not valid is so large.
        assert in_sqlite == expected or int(in_csv) >= 2**63


def through_sqlite(columns: list[str], lines: list[Object]) -> list[sqlite3.Row]:
    """NUMERIC turns whatever it can into a number, as a spreadsheet does."""
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.execute(
        f"CREATE TABLE t ({', '.join(f'[{name}] NUMERIC' for name in columns)})"
    )
    insert = f"INSERT INTO t VALUES ({', '.join(f':{name}' for name in columns)})"
    database.executemany(insert, lines)
    return database.execute("SELECT * FROM t ORDER BY rowid").fetchall()


def main(table: str, csv_path: str, json_path: str, *archives: str) -> None:
    expected: list[Object] = []
    for archive in archives:
        document = json.loads(
            Path(archive).read_bytes().decode(errors="surrogateescape")
        )
        expected += [{"input": archive, **row} for row in TABLES[table](document)]
    assert expected

    with open(csv_path, encoding="utf-8", newline="") as file:
        from_csv = list(csv.DictReader(file, strict=True))
    with open(json_path, encoding="utf-8") as file:
        from_json = [json.loads(line) for line in file]
    from_sqlite = through_sqlite(list(from_csv[0]), from_csv)

    for row, in_csv, in_json, in_sqlite in zip(
        expected, from_csv, from_json, from_sqlite, strict=True
    ):
        assert list(in_csv) == list(in_json)
        for column, value in row.items():
            try:
                check_cell(value, in_csv[column], in_json[column], in_sqlite[column])
            except AssertionError:
                print(
                    f"{table}.{column}: expected {value!r} in {in_csv}", file=sys.stderr
                )
                raise


if __name__ == "__main__":
    main(*sys.argv[1:])
