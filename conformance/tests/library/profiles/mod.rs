//! Saved profiles and logs.

mod damage;
mod logs;
mod perf_data;
mod pprof;
mod processes;
mod recorded;
mod rocprof;

use symarc_conformance::{index_of, recorded};
use symarc_profiles::{Gap, Lack, Profile};

/// A function of a binary in `recorded/binaries`.
struct Function {
    /// Under the sysroot of the tests' options.
    path: String,
    build_id: Vec<u8>,
    address: u64,
    file_offset: u64,
}

fn function(binary: &str, name: &str) -> Function {
    let index = index_of(recorded("binaries").join(binary));
    let address = index.symbols_named(name)[0].address.low;
    let build_id = symarc::parse_build_id(&index.binary().build_id.to_string()).unwrap();
    let (path, file_offset) =
        (format!("/binaries/{binary}"), index.offset_of_address(address).unwrap());
    Function { path, build_id, address, file_offset }
}

/// The one gap of that kind.
#[track_caller]
fn gap(profile: &Profile, lack: Lack) -> &Gap {
    let gaps = Vec::from_iter(profile.summary().gaps.iter().filter(|gap| gap.lack == lack));
    assert_eq!(gaps.len(), 1, "{gaps:#?}");
    gaps[0]
}
