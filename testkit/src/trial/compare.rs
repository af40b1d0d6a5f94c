//! Compares the document that a reader printed with the one that the file was made from.
//!
//! Only meaning counts. The order of keys, class versions, unknown keys, quotes around numbers and
//! keys of version 1 that have their defaults make no difference. Nor does `dfunc`, which a reader
//! may work out anew.

use crate::Layout;
use crate::classes::{Field, Presence, Type};
use crate::from_json::document_of;
use crate::json_text::Json;
use crate::node::{Node, Value};

pub(super) struct Difference {
    /// The path of the value, with a dot before each key.
    path: String,
    /// The last key on that path.
    pub(super) key: &'static str,
    expected: String,
    found: String,
}

impl Difference {
    fn new(expected: &Node, found: String) -> Self {
        let expected = match &expected.value {
            Value::Integer(number) => number.to_string(),
            Value::Double(number) => format!("{number:?}"),
            Value::Text(text) => Json::Text(text.clone()).to_string(),
            Value::Children(_) if expected.class().is_some() => "an object".to_owned(),
            Value::Children(items) => format!("a list of {}", items.len()),
        };
        Self::between(expected, found)
    }

    fn between(expected: String, found: String) -> Self {
        Self { path: String::new(), key: "", expected, found }
    }

    fn under_key(mut self, key: &'static str) -> Self {
        self.path.insert_str(0, &format!(".{key}"));
        if self.key.is_empty() {
            self.key = key;
        }
        self
    }

    pub(super) fn path(&self) -> &str {
        self.path.strip_prefix('.').unwrap_or("the document")
    }

    pub(super) fn describe(&self) -> String {
        format!("{}: {} came back as {}", self.path(), self.expected, self.found)
    }
}

/// Describes the first value that a reader has changed, or gives `None` if it has changed none.
///
/// `expected` is a [`Case::expected`](crate::Case::expected) of this layout, and `output` is the
/// document that the reader made of the file, as JSON. They are compared by meaning, as
/// [`Generator::try_reader`](crate::Generator::try_reader) compares them.
///
/// ```
/// use symarc_testkit::{Layout, first_difference};
///
/// let expected = br#"{"symbols": []}"#;
/// assert_eq!(first_difference(Layout::Table, expected, br#"{"symbols": [], "more": 1}"#), None);
/// assert!(first_difference(Layout::Table, expected, b"{}").is_some());
/// ```
pub fn first_difference(layout: Layout, expected: &[u8], output: &[u8]) -> Option<String> {
    let Some(expected) = Json::parse(expected).ok().and_then(|json| document_of(layout, &json))
    else {
        return Some(format!("what is expected does not have the layout {}", layout.name()));
    };
    match Json::parse(output) {
        Ok(printed) => compare(&expected, &printed).err().map(|difference| difference.describe()),
        Err(offset) => Some(format!("the output is not JSON from byte {offset} on")),
    }
}

/// The error is the first difference.
pub(super) fn compare(expected: &Node, printed: &Json) -> Result<(), Difference> {
    let is_same = match (&expected.value, expected.holds, printed) {
        (&Value::Integer(number), ..) => printed.integer() == Some(number),
        (&Value::Double(number), ..) => {
            printed.double().map(f64::to_bits) == Some(number.to_bits())
        }
        (Value::Text(text), _, Json::Text(printed)) => text == printed,
        (Value::Children(items), Type::List(_), Json::List(printed)) => {
            if items.len() == printed.len() {
                return compare_items(items, printed);
            }
            false
        }
        (_, Type::Object(class), Json::Object(_)) => {
            for field in class.fields.iter().filter(|field| field.presence != Presence::Derived) {
                let outcome =
                    compare_member(field, expected.member(field.key), printed.member(field.key));
                outcome.map_err(|difference| difference.under_key(field.key))?;
            }
            true
        }
        _ => false,
    };
    if is_same { Ok(()) } else { Err(Difference::new(expected, printed.to_string())) }
}

fn compare_member(
    field: &Field,
    expected: Option<&Node>,
    printed: Option<&Json>,
) -> Result<(), Difference> {
    let printed = printed.filter(|printed| !(field.is_optional && printed.is_null()));
    match (expected, printed) {
        (Some(expected), Some(printed)) => compare(expected, printed),
        (None, Some(printed)) if field.is_optional => {
            Err(Difference::between("nothing".to_owned(), printed.to_string()))
        }
        (None, Some(printed)) => compare(&Node::default_of(field), printed),
        (Some(expected), None)
            if field.presence == Presence::Required || !expected.is_default_of(field) =>
        {
            Err(Difference::new(expected, "nothing".to_owned()))
        }
        (_, None) => Ok(()),
    }
}

fn compare_items(items: &[Node], printed: &[Json]) -> Result<(), Difference> {
    for (position, (item, printed)) in items.iter().zip(printed).enumerate() {
        if let Err(mut difference) = compare(item, printed) {
            difference.path.insert_str(0, &format!("[{position}]"));
            return Err(difference);
        }
    }
    Ok(())
}

/// What a reader printed in the place of the node that `route` leads to.
pub(super) fn printed_at<'a>(
    document: &Node,
    route: &[usize],
    printed: &'a Json,
) -> Option<&'a Json> {
    let Some((&position, rest)) = route.split_first() else { return Some(printed) };
    let child = &document.children()[position];
    let printed = match (child.key, printed) {
        (Some(key), _) => printed.member(key)?,
        (None, Json::List(items)) => items.get(position)?,
        (None, _) => return None,
    };
    printed_at(child, rest, printed)
}
