//! The kit covers `docs/formats.md`.
//!
//! Nothing here knows the kit's insides. `text` parses the specification, `coverage` looks for each of
//! its rules and fields in the default files, and `mutants` seeds bugs into the plain readers of
//! `reader`, which follow that text alone.

mod coverage;
mod mutants;
mod reader;
mod text;

use std::sync::OnceLock;

use symarc_testkit::{Case, Format, Generator};

/// The files that `symarc fuzz corpus --format FORMAT` writes.
fn default_files(format: Format) -> &'static [Case] {
    static FILES: [OnceLock<Vec<Case>>; 4] = [const { OnceLock::new() }; 4];
    let position = Format::ARCHIVES.iter().position(|&it| it == format).unwrap();
    FILES[position].get_or_init(|| {
        let generator = Generator::new(0).formats(&[format]);
        (0..1000).map(|number| generator.case(number)).collect()
    })
}
