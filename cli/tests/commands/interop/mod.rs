//! Other tools' symbol files, and compressed files.
