"""Symbols for profilers.

To name addresses, start at `open` for one binary, or at `Process` for a whole process.
To work on the files that rocprofiler-systems saves, start at `load` for one, or at `merge`,
`columns` and `convert_all` for many. To test a reader of your own, see `symarc.testkit`.

A path may be a `str`, `bytes` or an `os.PathLike`. Names and paths inside a file are bytes,
which come as `str` by UTF-8 with `surrogateescape`, and are taken back in the same way.
Threads may share every object, and the GIL is released while files are read or written.
"""

from symarc import testkit
from symarc._data import (
    Answer,
    Binary,
    Converted,
    Experiment,
    Found,
    Frame,
    InlineCall,
    InlinedSymbol,
    LineRow,
    Location,
    ProgressPoint,
    Record,
    Sample,
    Symbol,
)
from symarc._documents import CausalProfile, Document, SymbolTable, load
from symarc._errors import Error, SymarcWarning
from symarc._index import Index, open, open_build_id
from symarc._jobs import columns, convert, convert_all, merge
from symarc._native import __version__ as __version__
from symarc._options import LoadOptions
from symarc._process import Process

__all__ = [
    "Answer",
    "Binary",
    "CausalProfile",
    "Converted",
    "Document",
    "Error",
    "Experiment",
    "Found",
    "Frame",
    "Index",
    "InlineCall",
    "InlinedSymbol",
    "LineRow",
    "LoadOptions",
    "Location",
    "Process",
    "ProgressPoint",
    "Record",
    "Sample",
    "SymarcWarning",
    "Symbol",
    "SymbolTable",
    "columns",
    "convert",
    "convert_all",
    "load",
    "merge",
    "open",
    "open_build_id",
    "testkit",
]

# Tracebacks and pickles then name `symarc.Error`, and not a private module that may move.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
