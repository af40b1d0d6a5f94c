use std::fmt;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use crate::Text;
use crate::sharing::shared_text;

/// Writes bytes as a [`Text`] would be written.
pub(super) struct AsText<'a>(pub(super) &'a [u8]);

impl Serialize for AsText<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable()
            && let Ok(text) = str::from_utf8(self.0)
        {
            return to.serialize_str(text);
        }
        to.serialize_bytes(self.0)
    }
}

/// A string where the format is for people and the bytes are UTF-8; else bytes.
impl Serialize for Text {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        AsText(self).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            from.deserialize_any(TextVisitor)
        } else {
            from.deserialize_byte_buf(TextVisitor)
        }
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Text, E> {
        Ok(shared_text(bytes))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<Text, A::Error> {
        self.visit_bytes(&Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes))?)
    }
}
