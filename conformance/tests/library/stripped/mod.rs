//! Binaries that lack their symbols, or that are not at hand at all.

mod by_build_id;
mod go;
