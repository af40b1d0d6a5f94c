use std::ffi::OsString;

use symarc::{Convention, FilterMode, Loader, Scope, ScopeFilter};

use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "Filters (ECMAScript regexes; repeats of one flag are alternatives)")]
pub(crate) struct Filters {
    /// Keep only functions whose demangled name matches
    #[arg(long, value_name = "REGEX")]
    function_scope: Vec<OsString>,
    /// Keep only source places whose FILE or FILE:LINE matches
    #[arg(long, value_name = "REGEX")]
    source_scope: Vec<OsString>,
    /// Keep only a binary whose path matches
    #[arg(long, value_name = "REGEX")]
    binary_scope: Vec<OsString>,
    /// Drop functions whose demangled name matches
    #[arg(long, value_name = "REGEX")]
    function_exclude: Vec<OsString>,
    /// Drop source places whose FILE or FILE:LINE matches
    #[arg(long, value_name = "REGEX")]
    source_exclude: Vec<OsString>,
    /// Drop a binary whose path matches
    #[arg(long, value_name = "REGEX")]
    binary_exclude: Vec<OsString>,

    /// Give the answers of rocprofiler-systems: its ranges, frames, filters, listing and layout
    #[arg(long, help_heading = "Compatibility")]
    pub(crate) rocprof: bool,
}

impl Filters {
    pub(crate) fn convention(&self) -> Convention {
        if self.rocprof { Convention::Rocprof } else { Convention::Symarc }
    }

    pub(crate) fn apply_to(&self, loader: Loader) -> Outcome<Loader> {
        Ok(loader.filters(self.parsed()?, self.convention()))
    }

    fn parsed(&self) -> Outcome<Vec<ScopeFilter>> {
        use FilterMode::{Exclude, Include};
        let flags = [
            (Include, Scope::FUNCTION, &self.function_scope),
            (Include, Scope::SOURCE, &self.source_scope),
            (Include, Scope::BINARY, &self.binary_scope),
            (Exclude, Scope::FUNCTION, &self.function_exclude),
            (Exclude, Scope::SOURCE, &self.source_exclude),
            (Exclude, Scope::BINARY, &self.binary_exclude),
        ];
        let given = flags.into_iter().filter(|(.., expressions)| !expressions.is_empty());
        let filters = given.map(|(mode, scope, expressions)| {
            ScopeFilter::any_of(mode, scope, expressions.iter().map(|each| each.as_encoded_bytes()))
        });
        filters.collect::<Result<_, _>>().map_err(|error| Failure::Usage(error.to_string()))
    }
}
