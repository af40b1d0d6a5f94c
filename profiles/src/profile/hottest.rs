//! The functions and the lines that have the most samples.

use std::cmp::Reverse;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::sample::frames_at;
use super::{Event, Frame, Profile};

/// A function or a line, with its share of an event. An inlined function counts as any other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hotspot<'a> {
    /// The function. Frames with no name count as their binary, in brackets.
    pub function: String,
    /// The path of the binary, or empty.
    pub binary: &'a str,
    /// A line's file. Empty for a function.
    pub file: &'a str,
    /// A line's number. 0 for a function.
    pub line: u32,
    /// The sum over the samples whose innermost frame it is.
    pub own: i64,
    /// The sum over the samples that have it in any frame.
    pub total: i64,
}

impl Profile {
    /// All functions, with the greatest [`own`](Hotspot::own) value for `event` first.
    pub fn hottest_functions(&self, event: &Event) -> Vec<Hotspot<'_>> {
        self.hottest(event, |Frame { function, binary, .. }| {
            Some(Frame { function, binary, ..Frame::default() })
        })
    }

    /// The same for each function's source lines.
    pub fn hottest_lines(&self, event: &Event) -> Vec<Hotspot<'_>> {
        self.hottest(event, |Frame { function, binary, file, line, .. }| {
            (line != 0 && !file.is_empty()).then_some(Frame {
                function,
                binary,
                file,
                line,
                ..Frame::default()
            })
        })
    }

    /// `spot_of` keeps the fields of a frame that tell one hotspot from another.
    fn hottest<'a>(
        &'a self,
        event: &Event,
        spot_of: impl Fn(Frame<'a>) -> Option<Frame<'a>>,
    ) -> Vec<Hotspot<'a>> {
        let mut keys = IndexSet::<Frame<'_>, RandomState>::default();
        let of_location = Vec::from_iter(self.proto.locations.iter().map(|location| {
            let frames = frames_at(&self.proto, location);
            Vec::from_iter(frames.map(|frame| Some(keys.insert_full(spot_of(frame)?).0)))
        }));
        let mut spots = Vec::from_iter(keys.iter().map(|key| {
            let Frame { binary, file, line, .. } = *key;
            Hotspot { function: key.title(), binary, file, line, own: 0, total: 0 }
        }));

        // A function that calls itself counts once in each sample.
        let mut last_sample = vec![None; spots.len()];
        for (number, sample) in self.samples().enumerate() {
            let value = sample.value(event);
            let stack =
                sample.proto.location_ids.iter().flat_map(|&id| &of_location[id as usize - 1]);
            for (depth, &position) in stack.enumerate() {
                if let Some(position) = position
                    && last_sample[position].replace(number) != Some(number)
                {
                    let spot = &mut spots[position];
                    spot.total = spot.total.saturating_add(value);
                    spot.own = spot.own.saturating_add(if depth == 0 { value } else { 0 });
                }
            }
        }
        spots.retain(|spot| spot.total != 0 || spot.own != 0);
        spots.sort_by_key(|spot| Reverse((spot.own, spot.total)));
        spots
    }
}
