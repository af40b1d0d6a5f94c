//! Lets valid stops share a file where neither hides the other. That leaves more of a lap to the defects,
//! which need a file each.

use super::stop::{Part, Reach, Stop};
use crate::Feature;
use crate::classes::Type;
use crate::make::can_have;
use crate::node::{Node, Value};

/// What a part changes throughout its file.
#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Strings,
    Ids,
    /// With the ranges.
    Numbers,
    Spelling,
}

/// Each stop joins the first that has room for it.
pub(super) fn shared(stops: Vec<Stop>) -> Vec<Stop> {
    let mut kept = Vec::<Stop>::new();
    for stop in stops {
        let has_room = |earlier: &&mut Stop| {
            (earlier.format, &earlier.layouts) == (stop.format, &stop.layouts)
                && earlier.parts.iter().all(|part| can_share(part, &stop.parts[0]))
        };
        match kept.iter_mut().find(has_room) {
            Some(earlier) => earlier.parts.extend(stop.parts),
            None => kept.push(stop),
        }
    }
    kept
}

fn can_share(one: &Part, other: &Part) -> bool {
    if let (Reach::Route(route), Reach::Route(other_route)) = (&one.reach, &other.reach) {
        let is_one_within = route.starts_with(other_route) || other_route.starts_with(route);
        return one.feature == other.feature && !is_one_within;
    }
    !aspects(one).iter().any(|aspect| aspects(other).contains(aspect))
}

fn aspects(part: &Part) -> &'static [Aspect] {
    use Aspect::{Ids, Numbers, Spelling, Strings};
    use Feature::*;
    let fits = |holds| can_have(&Node::new(None, holds, Value::plain(holds, 1)), part.feature);
    match (&part.reach, part.feature) {
        (Reach::AllNodes, Boundary) => &[Strings, Numbers],
        // It takes fields away.
        (Reach::AllNodes, Version1) => &[Strings, Ids, Numbers, Spelling],
        (Reach::AllNodes, _) => match (fits(Type::Text), fits(Type::Id)) {
            (true, true) => &[Strings, Ids],
            (true, false) => &[Strings],
            (false, true) => &[Ids],
            (false, false) => &[Numbers],
        },
        (_, QuotedNumbers | OtherIntegers | OtherDoubles | OtherNulls) => &[Numbers, Spelling],
        (_, OtherIndent | ItemGaps | SortedKeys | ReversedKeys) => &[Spelling],
        (_, NoClassVersions | AllClassVersions | NewerClassVersions) => &[Spelling],
        _ => &[Strings, Ids, Numbers, Spelling],
    }
}
