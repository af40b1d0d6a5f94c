//! What must hold for any input to the readers of the causal profiler's text files, with one
//! function per fuzz target.

use symarc::interop::{self, read_coz, read_listing, write_coz};
use symarc::model::Runs;
use symarc::{CausalProfile, ErrorKind, Index};

/// A `.coz` file is refused with a clean message, or else comes back with the same runs.
pub fn coz(bytes: &[u8]) {
    let Some(read) = accepted(read_coz(bytes)) else { return };
    let text = coz_text(&read.profile);
    let back = read_coz(&text).unwrap();
    assert_eq!(back.caveats, []);
    assert_eq!(counts(&back.profile), counts(&read.profile));

    let mut runs = Runs::default();
    runs.add(&read.profile);
    assert_eq!(runs.without_repeats(&read.profile).0.experiments().count(), 0);
}

/// A listing is refused with a clean message, or else each table can be indexed and listed again.
pub fn listing(bytes: &[u8]) {
    let Some(listing) = accepted(read_listing(bytes)) else { return };
    for table in listing.tables {
        if let Err(error) = Index::build(&table) {
            assert_eq!(error.kind(), ErrorKind::Limit);
        }
        let text = table.rocprof_listing().to_string();
        // A name may look like the start of another kind of line.
        if let Some(back) = accepted(read_listing(text.as_bytes())) {
            assert!(back.tables.iter().flatten().count() >= table.len());
        }
    }
}

/// A profile as `.coz` text.
pub fn coz_text(profile: &CausalProfile) -> Vec<u8> {
    let mut text = Vec::new();
    write_coz(&mut text, profile).unwrap();
    text
}

fn accepted<T>(result: Result<T, interop::Error>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().contains(char::is_control))).ok()
}

/// Each record's numbers.
fn counts(profile: &CausalProfile) -> Vec<(i64, u64, Vec<u64>)> {
    let of_record = |record: &symarc::Record| {
        let experiments = record.experiments.iter();
        let measured = experiments.flat_map(|it| [it.virtual_speedup, it.duration, it.selected]);
        let sampled = record.samples.iter().map(|sample| sample.count);
        (record.startup_time, record.runtime, measured.chain(sampled).collect())
    };
    profile.records.iter().map(of_record).collect()
}
