use std::fmt;

use serde::{Deserialize, Serialize};

use crate::attributes::numbered;

numbered! {
    /// What a table's fields mean, and how filters are read.
    ///
    /// | | `Symarc` | `Rocprof` |
    /// |---|---|---|
    /// | a symbol's range | exact | one byte longer, within its section |
    /// | function, file, line | the symbol, where it starts | the innermost frame at its first byte |
    /// | inlines | all that is inlined in it, with the calls | the callers of that frame |
    /// | rows | in line-table order | sorted by address, file and line |
    /// | a source is excluded if found in | `file` or `file:line` | `file` and `file:line` |
    /// | a row is filtered by | the innermost function at its address | its symbol's function |
    /// | the C function `f` is filtered as | `f` | `float` |
    Convention {
        /// The C++'s. A file that does not say follows this one.
        Rocprof = 0 "rocprof",
        /// Ours, which gives every address its whole stack of frames.
        #[default]
        Symarc = 1 "symarc",
    }
}
