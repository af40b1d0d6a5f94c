//! Runs the library with the GIL released.

use pyo3::prelude::*;

use crate::{error, warning};

/// Does `work`, issues the warnings that it has left, and raises its error.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, symarc::Error> + Send,
) -> PyResult<T> {
    let outcome = py.detach(|| {
        // Names are then spelled as the command and the profiler spell them. Doing it at import
        // would settle which libstdc++ the process gets, before other packages have had their say.
        symarc::use_libstdcxx_demangler();
        work()
    });
    let warned = warning::issue_kept(py);
    // The error comes first, so that a warning which is turned into an exception cannot hide it.
    let result = outcome.map_err(|error| error::to_raise(py, &error))?;
    warned?;
    Ok(result)
}
