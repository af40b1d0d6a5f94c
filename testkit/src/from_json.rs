//! The way back from a valid JSON archive to its tree.

use crate::Layout;
use crate::classes::{Presence, Type};
use crate::json_text::Json;
use crate::node::{Node, Value};

/// `None` if the JSON is no document of this layout.
pub(crate) fn document_of(layout: Layout, json: &Json) -> Option<Node> {
    node_of(None, Type::Object(layout.class()), json)
}

fn node_of(key: Option<&'static str>, holds: Type, json: &Json) -> Option<Node> {
    let value = match (holds, json) {
        (Type::Integer { .. } | Type::Numbered { .. }, _) => Value::Integer(json.integer()?),
        (Type::Double, _) => Value::Double(json.double()?),
        (Type::Text | Type::Id, Json::Text(text)) => Value::Text(text.clone()),
        (Type::List(&item_type), Json::List(items)) => {
            let items = items.iter().map(|item| item_of(item_type, item));
            Value::Children(items.collect::<Option<_>>()?)
        }
        (Type::Object(class), Json::Object(_)) => {
            let mut members = Vec::new();
            for field in class.fields {
                match (field.presence, json.member(field.key).filter(|it| !it.is_null())) {
                    (Presence::Required, None) | (Presence::Absent, Some(_)) => return None,
                    (Presence::Derived, _) | (_, None) => {}
                    (_, Some(member)) => {
                        members.push(node_of(Some(field.key), field.holds, member)?)
                    }
                }
            }
            Value::Children(members)
        }
        _ => return None,
    };
    Some(Node::new(key, holds, value))
}

/// An item may be of the other layout.
fn item_of(holds: Type, json: &Json) -> Option<Node> {
    node_of(None, holds, json).or_else(|| {
        let Type::Object(class) = holds else { return None };
        node_of(None, Type::Object(class.twin()?), json)
    })
}
