//! Tells what kind of value an element holds, where the type being read does not say.
//!
//! XML spells the number 7 and the string `7` alike. Most types say which they want. But for
//! `#[serde(flatten)]` and for tagged and untagged enums, serde first reads values of any kind.
//! There the reader goes by an element's **look**:
//!
//! | look | kind |
//! |---|---|
//! | `true`, `false`, an integer or a finite decimal number | that |
//! | any other text | a string |
//! | `size="dynamic"` | a list |
//! | `<x/>`, or a first child `<value0>`, in the compact style, which has no `size` | a list |
//! | any other `<x/>`, or any other children | an object |
//!
//! In a user's type, the writer puts a **mark** on each value whose look would mislead. That is
//! the attribute `type`, which cereal's reader ignores. Our own documents need no marks, and get none.

use crate::cereal::Scalar;

/// The name that cereal gives a list's first item.
pub(super) const FIRST_ITEM: &str = "value0";

/// The kind of a value that looks like another kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    String,
    Double,
    Object,
}

impl Mark {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Double => "double",
            Self::Object => "object",
        }
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        [Self::String, Self::Double, Self::Object].into_iter().find(|mark| mark.name() == name)
    }
}

/// What an element with this text and this mark stands for.
pub(super) fn scalar_of(text: &[u8], mark: Option<Mark>) -> Scalar<'_> {
    let Ok(word) = str::from_utf8(text) else { return Scalar::Text(text) };
    if mark.is_none() {
        if let Ok(truth) = word.parse() {
            return Scalar::Bool(truth);
        }
        if let Ok(number) = word.parse() {
            return Scalar::Unsigned(number);
        }
        if let Ok(number) = word.parse() {
            return Scalar::Signed(number);
        }
    }
    match word.parse::<f64>() {
        Ok(number) if number.is_finite() && mark != Some(Mark::String) => Scalar::Float(number),
        _ => Scalar::Text(text),
    }
}
