//! `symarc._native`, the Rust half of the Python package.
//!
//! The Python half, in `package/symarc`, has the public classes, their signatures and their
//! docstrings. It hands paths and names over as bytes. This half calls the library with the GIL
//! released, and makes the Python half's dataclasses of the answers. Neither has rules of its own.
//!
//! | files | their job |
//! |---|---|
//! | `index`, `process`, `agent`, `document`, `job`, `profile`, `generator` | The class behind a public one |
//! | `model`, `ranges`, `compare`, `report` | The operations behind the dataclasses, and functions |
//! | `loader`, `output`, `arguments`, `given` | Python's arguments → the library's |
//! | `frames`, `items`, `columns`, `value`, `distinct` | The library's answers → Python's objects |
//! | `work`, `error`, `warning`, `trial` | The GIL and Ctrl-C, and what must wait for them |

mod agent;
mod arguments;
mod columns;
mod compare;
mod distinct;
mod document;
mod error;
mod frames;
mod generator;
mod given;
mod index;
mod items;
mod job;
mod loader;
mod model;
mod output;
mod process;
mod profile;
mod ranges;
mod report;
mod trial;
mod value;
mod warning;
mod work;

/// The Rust half of symarc. It is no part of the API.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        agent::Agent,
        columns::escaped,
        compare::{check, diff},
        document::Document,
        generator::Generator,
        index::Index,
        job::Job,
        loader::Loader,
        model::{Filter, Inline, Row, Symbol, readable_name},
        output::Output,
        process::Process,
        profile::{Naming, Profile},
        ranges::{Multirange, Range},
        report::{report, save_picture},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
