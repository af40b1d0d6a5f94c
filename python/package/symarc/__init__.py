"""Symbols for profilers.

To name addresses, start at `open` for one binary, `Process` for a whole process, `Agent` for many,
or `lookup_columns` for a fleet's samples. `symbolize` names a saved profile.
To work on the files that rocprofiler-systems saves, start at `load` for one, or at `merge`,
`columns`, `convert_all` and `report` for many. `SymbolTable` builds one, and `diff` and `check`
compare them. To test a reader of your own, see `symarc.testkit`.

A path may be a `str`, `bytes` or an `os.PathLike`. Names and paths inside a file are bytes,
which come as `str` by UTF-8 with `surrogateescape`, and are taken back in the same way.
Threads may share every object. Long work releases the GIL, and Ctrl-C stops it.
"""

from symarc import testkit
from symarc._agent import Agent
from symarc._columns import Column
from symarc._compare import Change, Checked, RunChange, check, diff
from symarc._data import (
    Answer,
    Binary,
    Converted,
    Counters,
    Experiment,
    Found,
    Frame,
    Location,
    Module,
    ProgressPoint,
    Record,
    Sample,
)
from symarc._documents import CausalProfile, Document, SymbolTable, load
from symarc._errors import Error, SymarcWarning
from symarc._filters import ScopeFilter
from symarc._index import Index, lookup_columns, open, open_build_id
from symarc._jobs import columns, convert, convert_all, extract_all, merge
from symarc._model import InlineCall, InlinedSymbol, LineRow, Section, Symbol, readable_name
from symarc._native import __version__ as __version__
from symarc._options import LoadOptions
from symarc._process import Process
from symarc._profile import (
    Event,
    Gap,
    Hotspot,
    Log,
    Profile,
    Stack,
    StackFrame,
    Summary,
    SymbolizeOptions,
    symbolize,
    symbolize_log,
)
from symarc._ranges import AddressMultirange, AddressRange
from symarc._report import Curve, CurveChange, Figure, ProgramChange, Report, Speedup, report

__all__ = [
    "AddressMultirange",
    "AddressRange",
    "Agent",
    "Answer",
    "Binary",
    "CausalProfile",
    "Change",
    "Checked",
    "Column",
    "Converted",
    "Counters",
    "Curve",
    "CurveChange",
    "Document",
    "Error",
    "Event",
    "Experiment",
    "Figure",
    "Found",
    "Frame",
    "Gap",
    "Hotspot",
    "Index",
    "InlineCall",
    "InlinedSymbol",
    "LineRow",
    "LoadOptions",
    "Location",
    "Log",
    "Module",
    "Process",
    "Profile",
    "ProgramChange",
    "ProgressPoint",
    "Record",
    "Report",
    "RunChange",
    "Sample",
    "ScopeFilter",
    "Section",
    "Speedup",
    "Stack",
    "StackFrame",
    "Summary",
    "SymarcWarning",
    "Symbol",
    "SymbolTable",
    "SymbolizeOptions",
    "check",
    "columns",
    "convert",
    "convert_all",
    "diff",
    "extract_all",
    "load",
    "lookup_columns",
    "merge",
    "open",
    "open_build_id",
    "readable_name",
    "report",
    "symbolize",
    "symbolize_log",
    "testkit",
]

# Tracebacks and pickles then name `symarc.Error`, and not a private module that may move.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
