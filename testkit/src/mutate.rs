//! A mutator for libFuzzer that knows the formats.

use symarc_formats::{Format, WriteOptions};

use crate::classes::Type;
use crate::dice::Dice;
use crate::from_json::document_of;
use crate::json_text::Json;
use crate::node::{Node, Value};
use crate::plan::Plan;
use crate::{Feature, Kind, Layout, make, reseal, write};

/// Changes the file in `buffer[..size]`, and returns its new size, which is at most `max_size`.
///
/// One time in four it changes the document of a valid archive: it moves values about, and adds an
/// extreme value, a spelling or a defect. Otherwise it lets `mutate_bytes` change the bytes, and
/// then mends the length and the checksum. It takes the arguments of libfuzzer-sys's
/// `fuzz_mutator!`, and `mutate_bytes` is that crate's `fuzzer_mutate`.
///
/// ```
/// let mut buffer = symarc_testkit::Generator::new(1).case(0).bytes;
/// let size = buffer.len();
/// buffer.resize(1 << 16, 0);
/// let flip_a_bit = |buffer: &mut [u8], size: usize, _max_size: usize| {
///     buffer[size / 2] ^= 1;
///     size
/// };
/// let new_size = symarc_testkit::mutate(&mut buffer, size, 1 << 16, 5, flip_a_bit);
/// assert_ne!(buffer[..new_size], symarc_testkit::Generator::new(1).case(0).bytes);
/// ```
pub fn mutate(
    buffer: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    mutate_bytes: impl FnOnce(&mut [u8], usize, usize) -> usize,
) -> usize {
    let room = max_size.min(buffer.len());
    let mut dice = Dice::Seeded(seed.into());
    let restructured = if dice.one_in(4) { restructure(&buffer[..size], &mut dice) } else { None };
    let mut file = match restructured {
        Some(file) if file.len() <= room => file,
        _ => {
            let size = mutate_bytes(buffer, size, max_size);
            let mut file = buffer[..size].to_vec();
            reseal(&mut file);
            file
        }
    };
    // A new checksum may not fit.
    file.truncate(room);
    buffer[..file.len()].copy_from_slice(&file);
    file.len()
}

fn restructure(file: &[u8], dice: &mut Dice<'_>) -> Option<Vec<u8>> {
    let mut plan = plan_of(file)?;
    rearrange(&mut plan.document, dice);
    let mut features = Feature::ALL.to_vec();
    features.retain(|feature| feature.applies_to(plan.format));
    make::add_feature(&mut plan, dice.pick(&features), dice);
    make::choose_forms(&mut plan, dice);
    Some(write::file(&plan))
}

/// Takes an item out of a list, repeats one, or gives a node the value of another of its type.
fn rearrange(document: &mut Node, dice: &mut Dice<'_>) {
    let routes = document.routes_where(|_, _| true);
    let route = &routes[dice.position(routes.len())];
    let holds = document.at(route).holds;
    let donors = document.routes_where(|node, _| node.holds == holds);
    let donated = document.at(&donors[dice.position(donors.len())]).value.clone();

    match (holds, &mut document.at_mut(route).value) {
        (Type::List(&item), Value::Children(items)) if items.is_empty() => {
            items.push(Node::new(None, item, Value::plain(item, 1)));
        }
        (Type::List(_), Value::Children(items)) => {
            let position = dice.position(items.len());
            if dice.one_in(2) {
                items.remove(position);
            } else {
                items.push(items[position].clone());
            }
        }
        (_, value) => *value = donated,
    }
}

/// The plan of a valid archive. Here symarc's reader is of use, since no verdict rests on it.
fn plan_of(file: &[u8]) -> Option<Plan> {
    let archive = symarc_formats::from_slice(file).ok()?;
    let style = WriteOptions::default().compact(true);
    let text = symarc_formats::to_vec(&archive.document, Format::Json, &style).ok()?;
    let json = Json::parse(&text).ok()?;
    Layout::ALL.iter().find_map(|&layout| {
        Some(Plan::new(Kind::Edge, layout, archive.format, document_of(layout, &json)?))
    })
}
