//! A profile with its names, and all that is made of it.
//!
//! It is kept in pprof's own shape, so nothing of a pprof input is lost. A *location* is one address
//! with its frames, of which all but the last are inlined. A *mapping* says which binary a location
//! lies in. A *sample* is a stack of locations, with labels and a value in each *column*.
//!
//! | file | its job |
//! |---|---|
//! | `proto` | pprof's messages |
//! | `draft` | Builds a profile, with each text, location and stack once |
//! | `gaps` | Counts what the samples lack |
//! | `sample` | Shows a sample and its frames |
//! | `folded`, `hottest` | Add up the samples by stack, by function and by line |

mod draft;
mod event;
mod folded;
mod gaps;
mod hottest;
pub(crate) mod proto;
mod sample;

use std::fmt;
use std::io::{self, Write};

use prost::Message;
use symarc::interop::recording::PPROF_MARK;

use crate::summary::Summary;
pub(crate) use draft::{Draft, frame_named, text_of};
pub use event::Event;
pub use hottest::Hotspot;
pub use sample::{Frame, Label, Sample};

/// A profile with its names. Samples with the same stack and labels may have been added up.
#[derive(Clone)]
pub struct Profile {
    proto: proto::Profile,
    events: Vec<Event>,
    /// The key of the label that a folded stack starts with.
    root_label: Option<i64>,
    summary: Summary,
}

impl Profile {
    /// What it measures. There is at least one, and the first is the one to show by default.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Its samples, in the order in which each was first seen.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = Sample<'_>> {
        self.proto.samples.iter().map(|proto| Sample { profile: &self.proto, proto })
    }

    /// What could not be named, and why.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Writes it as pprof, with all its events. pprof reads that as it is, or under gzip. It is
    /// marked as symarc's, so that a later output may [replace](symarc::Loader::force) it.
    pub fn write_pprof(&self, mut out: impl Write) -> io::Result<()> {
        // The mark is looked for near the start, but some viewers tell pprof by its first field.
        let sample_types = self.proto.sample_types.clone();
        let start = proto::Profile { sample_types, ..Default::default() }.encoded_len();
        let fields = self.proto.encode_to_vec();
        let (sample_types, rest) = fields.split_at(start);
        [sample_types, PPROF_MARK, rest].iter().try_for_each(|part| out.write_all(part))
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("events", &self.events)
            .field("summary", &self.summary)
            .finish_non_exhaustive()
    }
}
