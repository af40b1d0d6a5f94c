//! A value as it is to be written in JSON, XML or MessagePack, whether or not it suits its field.

use crate::node::Defect;

#[derive(Clone)]
pub(super) enum Spelled<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Double(f64),
    Text(&'a [u8]),
    /// These very bytes.
    Raw(Vec<u8>),
    List(Vec<Spelled<'a>>),
    Object(Vec<Member<'a>>),
    /// So many lists or objects, one inside the other.
    Nested {
        levels: usize,
        of_objects: bool,
    },
    /// A value with a defect that only its format's writer can spell.
    Damaged(Defect, Box<Spelled<'a>>),
}

/// A key and its value.
pub(super) type Member<'a> = (Spelled<'a>, Spelled<'a>);

pub(super) fn member<'a>(key: &'static str, value: Spelled<'a>) -> Member<'a> {
    (Spelled::Text(key.as_bytes()), value)
}

pub(super) fn object<'a, const N: usize>(members: [(&'static str, Spelled<'a>); N]) -> Spelled<'a> {
    Spelled::Object(members.into_iter().map(|(key, value)| member(key, value)).collect())
}

pub(super) fn raw(bytes: impl AsRef<[u8]>) -> Spelled<'static> {
    Spelled::Raw(bytes.as_ref().to_vec())
}

impl Spelled<'_> {
    /// The value itself, and the defect that its writer is to give it.
    pub(super) fn split(&self) -> (&Self, Option<Defect>) {
        match self {
            Self::Damaged(defect, value) => (value, Some(*defect)),
            _ => (self, None),
        }
    }

    /// Its string, or the empty one if it has none.
    pub(super) fn text(&self) -> &[u8] {
        if let Self::Text(text) = self { text } else { &[] }
    }
}
