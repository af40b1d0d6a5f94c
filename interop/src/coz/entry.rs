//! Splits a line of either form into its kind and its fields.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use bstr::ByteSlice;
use serde::de::{Deserializer, MapAccess, Visitor};
use symarc_formats::Position;

use crate::error::{Error, Result};
use crate::lines::{Line, quoted};

pub(super) struct Entry<'a> {
    line: Line<'a>,
    pub(super) kind: Cow<'a, [u8]>,
    fields: Vec<Field<'a>>,
    pub(super) is_json: bool,
}

struct Field<'a> {
    key: Cow<'a, [u8]>,
    /// A text without its quotes, or a number as it is spelled.
    value: Cow<'a, [u8]>,
    /// Where the value starts in the line's rest. It is 0 in JSON, where that is not known.
    offset: usize,
}

impl<'a> Entry<'a> {
    pub(super) fn of(line: Line<'a>) -> Result<Self> {
        line.refuse_nul()?;
        if line.rest().starts_with(b"{") { Self::of_json(line) } else { Ok(Self::of_text(line)) }
    }

    fn of_text(line: Line<'a>) -> Self {
        let (mut fields, mut start) = (Vec::new(), 0);
        for piece in line.rest().split_str("\t") {
            if let Some((key, value)) = piece.split_once_str("=") {
                let offset = start + key.len() + 1;
                fields.push(Field { key: key.into(), value: value.into(), offset });
            }
            start += piece.len() + 1;
        }
        Self { line, kind: line.peek().into(), fields, is_json: false }
    }

    fn of_json(line: Line<'a>) -> Result<Self> {
        let mut parser = serde_json::Deserializer::from_slice(line.rest());
        let parsed = parser.deserialize_map(Object).and_then(|it| parser.end().map(|()| it));
        let fields = parsed.map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            Error::malformed(cause).at(line.position_at(error.column().saturating_sub(1)))
        })?;
        let mut entry = Self { line, kind: Cow::default(), fields, is_json: true };
        entry.kind = entry.field("type")?.value.clone();
        Ok(entry)
    }

    pub(super) fn position(&self) -> Position {
        self.line.position()
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.field(key).is_ok()
    }

    pub(super) fn text(&self, key: &str) -> Result<&[u8]> {
        Ok(&self.field(key)?.value)
    }

    pub(super) fn integer<T: FromStr>(&self, key: &str) -> Result<T> {
        self.value(key, "a whole number", |text| text.parse().ok())
    }

    /// What `parse` makes of a field. `what` names that in an error.
    pub(super) fn value<T>(
        &self,
        key: &str,
        what: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T> {
        let Field { value, offset, .. } = self.field(key)?;
        value.trim_ascii().to_str().ok().and_then(parse).ok_or_else(|| {
            let message = format_args!("{key}: expected {what}, found {}", quoted(value));
            Error::malformed(message).at(self.line.position_at(*offset))
        })
    }

    fn field(&self, key: &str) -> Result<&Field<'a>> {
        self.fields.iter().find(|field| *field.key == *key.as_bytes()).ok_or_else(|| {
            let how = if self.is_json { "" } else { ", after a tab" };
            Error::malformed(format_args!("expected the field `{key}`{how}")).at(self.position())
        })
    }
}

/// Reads a JSON object as fields.
struct Object;

impl<'de> Visitor<'de> for Object {
    type Value = Vec<Field<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(key) = object.next_key::<String>()? {
            let value = match key.as_str() {
                // coz copies paths and names as they are, so they need not be UTF-8.
                "type" | "selected" | "name" | "location" => {
                    object.next_value::<serde_bytes::ByteBuf>()?.into_vec().into()
                }
                _ => object.next_value::<serde_json::Value>()?.to_string().into_bytes().into(),
            };
            fields.push(Field { key: key.into_bytes().into(), value, offset: 0 });
        }
        Ok(fields)
    }
}
