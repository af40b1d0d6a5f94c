//! Seeded archives with verdicts, for testing and fuzzing any reader of them.
//!
//! A [`Generator`] makes [`Case`]s. Each is one file, with a **verdict**: a correct reader must
//! accept it, or must refuse it. The verdict follows from how the file was made. The kit has
//! writers of its own, which follow the specification in `docs/formats.md`, and it asks no reader.
//!
//! ```
//! use symarc_testkit::Generator;
//!
//! let generator = Generator::new(7);
//! for number in 0..30 {
//!     let case = generator.case(number);
//!     let outcome = symarc_formats::from_slice(&case.bytes);
//!     assert_eq!(outcome.is_ok(), case.is_valid(), "{}", case.reason);
//! }
//! ```
//!
//! | to | use |
//! |---|---|
//! | save files and their verdicts | [`Generator::write_corpus`] |
//! | try a program or a function on them, and get each fault minimized | [`Generator::try_reader`] |
//! | drive libFuzzer or AFL | [`Generator::case_from_bytes`], [`mutate`], [`dictionary`], [`reseal`] |
//! | validate JSON with other tools | [`json_schema`] |

// A file starts as a *plan* (`plan`): a tree of values (`node`) whose shape `classes` gives, with
// the spellings to write it in, and at most one defect. `make` draws plans at random, `tour` goes
// through every feature at every field, and `write` turns plans into bytes. `trial` minimizes a plan
// and never its bytes, so the verdict always stays known.

mod case;
mod classes;
mod corpus;
mod dice;
mod dictionary;
mod feature;
mod forms;
mod from_json;
mod generator;
mod inspect;
mod json_text;
mod make;
mod mutate;
mod names;
mod node;
mod plan;
mod schema;
mod sealing;
mod tour;
mod trial;
mod write;

pub use case::{Case, Kind, Layout};
pub use dictionary::dictionary;
pub use feature::Feature;
pub use generator::Generator;
pub use mutate::mutate;
pub use schema::json_schema;
pub use sealing::{reseal, seal};
pub use symarc_formats::{Format, XmlRoot};
pub use trial::{Finding, Problem, Program, Reader, Reply, Report, first_difference};
