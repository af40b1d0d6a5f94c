//! Cereal XML as a serde deserializer. Every scalar is a string to it, which the cereal layer parses
//! as the type being read wants. For a type that takes anything, `kinds` has the rules.

use std::io::Read;
use std::mem;

use serde::de::value::BytesDeserializer;
use serde::de::{self, DeserializeSeed, Error as _, Unexpected, Visitor};

use super::elements::{Content, Elements};
use super::kinds::{FIRST_ITEM, Mark, scalar_of};
use crate::cereal::{self, Failure, Outline, Probe, Reading, Scalar};
use crate::error::{Error, Result};

pub(crate) fn read<S: DeserializeSeed<'static>>(
    seed: S,
    bytes: &mut dyn Read,
    reading: &mut Reading,
) -> Result<S::Value> {
    let mut elements = Elements::new(bytes);
    let read_root = || {
        elements.open_root()?;
        let value =
            cereal::deserialize_seed(seed, &mut elements, reading).map_err(|failure| failure.0)?;
        elements.finish().map(|()| value)
    };
    read_root().map_err(|error: Error| error.at(elements.position()).in_field(reading.field()))
}

pub(crate) fn probe(probe: &mut Probe, bytes: &mut dyn Read) -> Result<()> {
    let mut elements = Elements::new(bytes);
    elements.open_root()?;
    probe.walk(&mut elements)?;
    if probe.has_archive_key { Ok(()) } else { elements.finish() }
}

impl Outline for Elements<'_> {
    fn next_key(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(self.open_child()?.then(|| self.opened.name.clone()))
    }

    /// A key's element is its value's too.
    fn enter_value(&mut self) -> Result<()> {
        Ok(())
    }

    fn skip_value(&mut self) -> Result<()> {
        self.skip()
    }
}

/// Deserializes the element that was just opened.
impl<'de> de::Deserializer<'de> for &mut Elements<'_> {
    type Error = Failure;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.opened.is_list {
            return self.deserialize_seq(visitor);
        }
        match self.first_content()? {
            Content::Child => visitor.visit_map(Children { is_open: true, ..Children::of(self) }),
            Content::End => visit_text(&self.text, visitor),
        }
    }

    /// The cereal layer unwraps real newtypes itself. It calls this to have a kind told by its look.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        if self.is_in_root() {
            return self.deserialize_map(visitor);
        }
        if self.opened.is_list {
            return self.deserialize_seq(visitor);
        }
        let (mark, is_self_closing) = (self.opened.mark, self.opened.is_self_closing);
        let may_be_list = !self.is_pretty && mark != Some(Mark::Object);
        let (children, is_list) = match self.first_content()? {
            Content::Child => {
                let is_list = may_be_list && self.opened.name == FIRST_ITEM.as_bytes();
                (Children { is_open: true, ..Children::of(self) }, is_list)
            }
            Content::End if is_self_closing => {
                (Children { has_ended: true, ..Children::of(self) }, may_be_list)
            }
            Content::End => return visit_scalar(scalar_of(&self.text, mark), visitor),
        };
        if is_list { children.visit_as_list(visitor) } else { visitor.visit_map(children) }
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.first_content()? {
            Content::Child => Err(Failure::invalid_type(Unexpected::Other("element"), &visitor)),
            Content::End => visitor.visit_bytes(&self.text),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        Children::of(self).visit_as_list(visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_map(Children::of(self))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_some(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.skip()?;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct
        tuple tuple_struct struct enum identifier
    }
}

#[inline]
fn visit_text<'de, V: Visitor<'de>>(text: &[u8], visitor: V) -> Result<V::Value, Failure> {
    match str::from_utf8(text) {
        Ok(text) => visitor.visit_str(text),
        Err(_) => visitor.visit_bytes(text),
    }
}

fn visit_scalar<'de, V: Visitor<'de>>(scalar: Scalar<'_>, visitor: V) -> Result<V::Value, Failure> {
    match scalar {
        Scalar::Bool(truth) => visitor.visit_bool(truth),
        Scalar::Unsigned(number) => visitor.visit_u64(number),
        Scalar::Signed(number) => visitor.visit_i64(number),
        Scalar::Float(number) => visitor.visit_f64(number),
        Scalar::Text(text) => visit_text(text, visitor),
    }
}

struct Children<'a, 'b> {
    elements: &'a mut Elements<'b>,
    /// The next child has been opened already.
    is_open: bool,
    has_ended: bool,
    last_number: Option<u64>,
}

impl<'a, 'b> Children<'a, 'b> {
    fn of(elements: &'a mut Elements<'b>) -> Self {
        Self { elements, is_open: false, has_ended: false, last_number: None }
    }

    fn visit_as_list<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Failure> {
        let list = visitor.visit_seq(&mut self)?;
        // A tuple stops asking once it is full.
        if self.open_next()? {
            return Err(Failure::custom("the list has too many items"));
        }
        Ok(list)
    }

    #[inline]
    fn open_next(&mut self) -> Result<bool> {
        self.has_ended =
            self.has_ended || !(mem::take(&mut self.is_open) || self.elements.open_child()?);
        Ok(!self.has_ended)
    }
}

impl<'de> de::MapAccess<'de> for Children<'_, '_> {
    type Error = Failure;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        if !self.open_next()? {
            return Ok(None);
        }
        seed.deserialize(BytesDeserializer::new(&self.elements.opened.name)).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        seed.deserialize(&mut *self.elements)
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_, '_> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        if !self.open_next()? {
            return Ok(None);
        }
        // cereal goes by position alone. Gaps are what deleting an item leaves; but where a tool
        // has sorted `value10` before `value2`, position and name disagree.
        let digits = self.elements.opened.name.strip_prefix(b"value");
        if let Some(number) = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
            && let Some(last) = self.last_number.replace(number)
            && last >= number
        {
            let message =
                format_args!("<value{number}> follows <value{last}>: items must be in order");
            return Err(Failure::custom(message));
        }
        seed.deserialize(&mut *self.elements).map(Some)
    }
}
