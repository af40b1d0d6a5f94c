//! A **complete** document has every key of its layout, and two items in each list. Its values all
//! differ, so that a reader cannot mix up two fields unseen.

use crate::Layout;
use crate::classes::{RANGE, Type};
use crate::dice::Dice;
use crate::names::FUNCTIONS;
use crate::node::{Node, Value};

pub(crate) fn complete(layout: Layout, dice: &mut Dice<'_>) -> Node {
    Counter { values: 300 + dice.below(600), doubles: 0, dice }
        .node(None, Type::Object(layout.class()))
}

/// How many it has made so far.
struct Counter<'a, 'b> {
    values: u64,
    doubles: u32,
    dice: &'a mut Dice<'b>,
}

impl Counter<'_, '_> {
    fn node(&mut self, key: Option<&'static str>, holds: Type) -> Node {
        self.values += 1;
        let number = self.values;
        let value = match holds {
            Type::Integer { most: ..=255, .. } => (1 + number % 100).into(),
            Type::Integer { .. } => number.into(),
            Type::Numbered { most, .. } => self.dice.between(0, most.into()).into(),
            Type::Double => {
                self.doubles += 1;
                Value::Double(f64::from(self.doubles) / 2.0)
            }
            Type::Text if key == Some("func") => self.dice.pick(FUNCTIONS).0.into(),
            // It has letters of both cases.
            Type::Text => format!("{}-No{number}", key.unwrap_or_default()).as_str().into(),
            Type::Id => format!("ab{number:06x}").as_str().into(),
            Type::List(&item) => {
                Value::Children(vec![self.node(None, item), self.node(None, item)])
            }
            Type::Object(class) if *class == RANGE => {
                Value::range(number << 8, (number << 8) + number % 199 + 1)
            }
            Type::Object(class) => Value::Children(
                class
                    .stored_fields()
                    .map(|field| self.node(Some(field.key), field.holds))
                    .collect(),
            ),
        };
        Node::new(key, holds, value)
    }
}
