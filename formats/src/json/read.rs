//! Reads JSON with serde_json, and turns its failures into errors with a kind and a place.

use std::io::{self, BufReader, Read};

use serde::de::DeserializeSeed;
use serde_json::error::Category;

use super::guard::{Guard, Stop};
use crate::cereal::{
    self, BUFFER_SIZE, MAX_VALUE_LENGTH, Reading, raw_control_character, too_deep, too_long,
};
use crate::error::{Error, Position, Result};

pub(crate) fn read<S: DeserializeSeed<'static>>(
    seed: S,
    text: &mut dyn Read,
    reading: &mut Reading,
) -> Result<S::Value> {
    let mut guard = Guard::new(text);
    let buffered = BufReader::with_capacity(BUFFER_SIZE, &mut guard);
    let mut json = serde_json::Deserializer::from_reader(buffered);
    let result = cereal::deserialize_seed(seed, &mut json, reading)
        .and_then(|value| json.end().map(|()| value));
    let failure = match result {
        Ok(value) => return Ok(value),
        Err(failure) if failure.is_io() => return Err(io::Error::from(failure).into()),
        Err(failure) => failure,
    };
    let (line, mut column) = (failure.line(), failure.column());
    drop(json);
    let message = failure.to_string();
    let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
    let error = match (failure.classify(), guard.stop) {
        (Category::Eof, Some(Stop::TooDeep)) => too_deep(),
        (_, Some(Stop::TooLong)) => too_long("a value", MAX_VALUE_LENGTH),
        (Category::Eof, Some(Stop::ControlCharacter(byte))) => {
            // serde_json's place is that of the last byte that it was given.
            column += 1;
            raw_control_character(byte)
        }
        (Category::Eof, _) => Error::cut_off(),
        // That is serde_json's word for a cut inside a number that it skips.
        (Category::Syntax, Some(Stop::End)) => Error::cut_off(),
        _ => Error::malformed(message),
    };
    let position = Position::Text { line: line.max(1) as u64, column: column.max(1) as u64 };
    Err(error.at(position).in_field(reading.field()))
}
