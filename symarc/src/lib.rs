//! Symbols for profilers: read them from a binary, save them in an archive that
//! rocprofiler-systems can still load, and look addresses up fast.
//!
//! In these pages, *the C++* is that profiler's own code for symbols. A table follows either its
//! [`Convention`] or ours.
//!
//! | to | start at |
//! |---|---|
//! | look up addresses in one binary, archive or index | [`open`], [`Index`] |
//! | load, filter, convert or save symbols | [`Loader`], [`Document`], [`save`] |
//! | symbolize running processes, and GPU code | [`Agent`], [`Source`] |
//! | symbolize saved maps | [`Symbolizer`] |
//! | name many samples, for a data frame | [`FrameColumns`], [`Loader::lookup_columns`] |
//! | convert, merge or export many files | [`Job`], [`Output`] |
//! | learn what to optimize, from causal profiles | `Job::report` |
//! | answer a few addresses at once, with no index | [`Resolver`] |
//! | read each binary only once | [`Cache`] |
//!
//! ```
//! let index = symarc::open(std::env::current_exe()?)?;
//! let main = index.find_function("main")[0].address;
//! let outermost = index.lookup(main.low).last().expect("`main` holds its first byte");
//! assert_eq!(outermost.function, b"main");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `loader` is the front. Behind it, `source` tells what an input is, `locate` finds its debug files,
// `resolver` answers for it, `store` keeps what that reads, and `process` turns a process's addresses into those of its modules.
// `save` writes any format, `job` works on many inputs, and `export` makes flat tables.
mod check;
mod columns;
mod error;
#[cfg(feature = "export")]
mod export;
mod gpu;
mod job;
#[cfg(feature = "libstdcxx")]
mod libstdcxx;
mod listener;
mod loader;
mod locate;
mod name_cache;
mod per_process;
mod process;
mod reason;
mod resolver;
mod save;
mod source;
mod stop;
mod store;
mod symbol_store;
mod warning;

#[cfg(feature = "causal")]
pub use symarc_causal as causal;
pub use symarc_extract::{self as extract, CodeObject, EmbeddedCode, Options as ExtractOptions};
pub use symarc_formats::{
    self as formats, Archive, ErrorKind, Format, Found, Frame, Frames, Index, IndexedSymbol,
    Position, Skipped, WriteOptions, XmlRoot,
};
pub use symarc_interop as interop;
pub use symarc_model::{
    self as model, AddressMultirange, AddressRange, Addressing, Binary, Binding, CausalProfile,
    Change, ChangeKind, Convention, Document, Experiment, FilterMode, InlineCall, InlinedSymbol,
    LineRow, LoaderEntry, LookupTable, Loss, ModuleId, PeriodStats, Profiler, ProgressPoint,
    Record, Sample, SampleInfo, SampledFrame, Scope, ScopeFilter, Section, Selection, Symbol,
    SymbolKind, SymbolTable, Text, Visibility, printable, readable_name, set_cpp_demangler,
    share_texts, stream,
};

pub use check::{Evidence, Verdict};
#[cfg(feature = "export")]
pub use columns::{ColumnCells, TableColumns};
pub use columns::{FrameColumns, TextColumn};
pub use error::{Error, Remedy};
#[cfg(feature = "export")]
pub use export::{Cell, Column, ColumnKind, FlatTable, RowPool, TableFormat, TableWriter, escaped};
pub use job::Job;
#[cfg(feature = "libstdcxx")]
pub use libstdcxx::use_libstdcxx_demangler;
pub use loader::{BinaryName, Differences, Examination, Loader, Resolvers, open};
pub use locate::parse_build_id;
pub use name_cache::NameCache;
pub use process::{
    AddressKind, Agent, Location, MappingRecord, Module, ModuleFile, Stack, Symbolizer,
    maps_with_build_ids,
};
pub use reason::Reason;
pub use resolver::{Answer, Resolver};
pub use save::{Output, OutputFormat, ReportFile, Saved, save, save_table};
pub use source::{Compression, Source, SourceKind};
pub use stop::Stop;
pub use store::{Cache, CacheEntry, Counters};
pub use symbol_store::StoreLayout;
pub use warning::{Warning, WarningKind};
