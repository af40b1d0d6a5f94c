//! Other tools' symbol files, as sources and sinks of symarc's stream.
