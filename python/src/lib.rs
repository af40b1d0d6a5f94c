//! `symarc._native`, the Rust half of the Python package.
//!
//! The Python half, in `package/symarc`, has the public classes, their signatures and their
//! docstrings. It hands paths and names over as bytes. This half calls the library with the GIL
//! released, and makes the Python half's dataclasses of the answers. Neither has rules of its own.
//!
//! | files | their job |
//! |---|---|
//! | `index`, `process`, `document`, `job`, `generator` | One class each, behind a public one |
//! | `loader`, `output`, `arguments` | Python's arguments → the library's |
//! | `frames`, `items`, `columns`, `value`, `distinct` | The library's answers → Python's objects |
//! | `work`, `error`, `warning`, `trial` | The GIL, and what must wait for it |

mod arguments;
mod columns;
mod distinct;
mod document;
mod error;
mod frames;
mod generator;
mod index;
mod items;
mod job;
mod loader;
mod output;
mod process;
mod trial;
mod value;
mod warning;
mod work;

/// The Rust half of symarc. It is no part of the API.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        document::Document, generator::Generator, index::Index, job::Job, loader::Loader,
        output::Output, process::Process,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
