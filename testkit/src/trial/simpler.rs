//! The values to try in a node's place while minimizing, the simplest first.

use crate::classes::Type;
use crate::inspect::WIDTHS;
use crate::node::{Node, Value};

pub(super) fn simpler_values(node: &Node) -> Vec<Value> {
    let plain = Value::plain(node.holds, 1);
    if node.value == plain {
        return Vec::new();
    }
    let mut values = vec![plain];
    match (&node.value, node.holds) {
        (&Value::Integer(number), Type::Integer { least, most }) => {
            let thresholds = WIDTHS.iter().flat_map(|(_, bits)| [1 << bits, (1 << bits) + 1]);
            for smaller in [2, -1].into_iter().chain(thresholds) {
                if i128::abs(smaller) < number.abs() && (least..=most).contains(&smaller) {
                    values.push(Value::Integer(smaller));
                }
            }
        }
        (Value::Text(text), Type::Text) => {
            values.extend(shortened(text).into_iter().map(Value::Text));
        }
        (Value::Children(items), Type::List(_)) => {
            values.extend(shortened(items).into_iter().map(Value::Children));
        }
        (_, Type::Object(_)) if node.has_version_1_keys() => {
            let mut reduced = node.clone();
            reduced.drop_version_1_keys();
            values.push(reduced.value);
        }
        _ => match node.ends() {
            Some((low, high)) if high < low => values.push(Value::range(high, low)),
            _ => {}
        },
    }
    values
}

/// The items without one of their halves, then without one of their quarters, and so on.
fn shortened<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    // Finer cuts of a long list wait until coarser ones have made it short.
    let finest = (items.len() / 16).max(1);
    let mut results = Vec::new();
    let mut size = items.len() / 2;
    while size >= finest {
        for start in (0..items.len()).step_by(size) {
            let end = (start + size).min(items.len());
            results.push([&items[..start], &items[end..]].concat());
        }
        size /= 2;
    }
    results
}
