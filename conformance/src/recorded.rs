use std::path::{Path, PathBuf};

use symarc::{Convention, ExtractOptions, Index, Loader, Source, SymbolTable};

/// The files of `recorded/binaries`.
pub const BINARIES: [&str; 11] = [
    "ledger-aarch64",
    "ledger-clang-gc",
    "ledger-gcc-O0-dwarf4",
    "ledger-gcc-O2",
    "libtally-gcc-O0.so",
    "libtally-gcc-O2.so",
    "mesh-clang-O2",
    "mesh-gcc-O2",
    "plugin-shifted.so",
    "plugin.so",
    "saxpy-gfx90a.hsaco",
];

/// The folder whose manual, C programs and recordings the tests take. It is the repository, unless
/// `.ci/released-manual.py` names the last release's files in `$SYMARC_TREE`.
pub fn tree() -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    std::env::var_os("SYMARC_TREE").map_or_else(|| repository.into(), PathBuf::from)
}

/// The path of a file under `recorded/`.
pub fn recorded(name: impl AsRef<Path>) -> PathBuf {
    tree().join("conformance/recorded").join(name)
}

/// The bytes of a file under `recorded/`, or at an absolute path.
#[track_caller]
pub fn bytes_of(name: impl AsRef<Path>) -> Vec<u8> {
    let path = recorded(name);
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The table of such a file. A binary's is extracted in `convention`.
#[track_caller]
pub fn table_of(name: impl AsRef<Path>, convention: Convention) -> SymbolTable {
    let loader = Loader::new().extract_options(ExtractOptions::default().convention(convention));
    loader.table(Source::open(recorded(name)).unwrap()).unwrap()
}

/// The index of such a file.
#[track_caller]
pub fn index_of(name: impl AsRef<Path>) -> Index {
    symarc::open(recorded(name)).unwrap()
}
