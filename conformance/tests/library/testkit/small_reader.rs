//! A small reader of symbol tables in JSON, in which one bug at a time can be planted.

use serde_json::{Map, Value, json};
use symarc_testkit::{Feature, Format, Generator, Layout, Reply};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bug {
    NumbersGoThroughADouble,
    StringsEndAtNul,
    StringsAreTrimmed,
    ListsHoldTwelveItems,
    DiscriminatorIsDropped,
    DigitsEndAtALetter,
    NumbersWrap,
    MissingKeysAreZero,
    TrailingBytesPass,
    ColumnIsUnsigned,
    UnknownKeysAreRefused,
    SizeIsComputedUnchecked,
}

/// The files that the reader claims to support. serde_json takes only UTF-8, hides a repeated key,
/// and nests deeper.
pub(super) fn supported_files() -> Generator {
    Generator::new(0).formats(&[Format::Json]).layouts(&[Layout::Table]).without(&[
        Feature::Version1,
        Feature::NotUtf8,
        Feature::Utf16,
        Feature::ByteOrderMark,
        Feature::RepeatedKey,
        Feature::RepeatedUnknownKey,
        Feature::DeepNesting,
        Feature::NotOneDocument,
    ])
}

pub(super) struct SmallReader(pub(super) Option<Bug>);

type Parsed = Result<Value, String>;

impl SmallReader {
    pub(super) fn read(&self, file: &[u8]) -> Reply {
        let mut values = serde_json::Deserializer::from_slice(file).into_iter::<Value>();
        let Some(Ok(table)) = values.next() else { return Reply::Refused("not JSON".into()) };
        if values.next().is_some() && !self.has(Bug::TrailingBytesPass) {
            return Reply::Refused("trailing bytes".into());
        }
        match self.object(&table, "symbols") {
            Ok(table) => Reply::Accepted(table.to_string().into_bytes()),
            Err(message) => Reply::Refused(message),
        }
    }

    fn has(&self, bug: Bug) -> bool {
        self.0 == Some(bug)
    }

    fn object(&self, value: &Value, keys: &str) -> Parsed {
        let members = value.as_object().ok_or("expected an object")?;
        if self.has(Bug::UnknownKeysAreRefused) {
            let known = format!("{keys} dfunc cereal_class_version");
            if !members.keys().all(|key| known.split(' ').any(|known| known == key)) {
                return Err("unknown key".into());
            }
        }
        for key in ["cereal_class_version", "dfunc"] {
            members.get(key).map(|member| self.member(key, member)).transpose()?;
        }
        let mut object = Map::new();
        for key in keys.split(' ') {
            let member = match members.get(key) {
                Some(member) => self.member(key, member)?,
                None if self.has(Bug::MissingKeysAreZero) => json!(0),
                None => return Err(format!("missing key `{key}`")),
            };
            object.insert(key.to_owned(), member);
        }
        Ok(object.into())
    }

    fn member(&self, key: &str, value: &Value) -> Parsed {
        match key {
            "symbols" => self.list(value, "address load_address line func file inlines dwarf_info"),
            "inlines" => self.list(value, "func file line"),
            "dwarf_info" => self.list(value, "file line col address discriminator"),
            "address" => self.range(value),
            "func" | "dfunc" | "file" => self.string(value),
            "col" if self.has(Bug::ColumnIsUnsigned) => self.integer(value, 0, i32::MAX.into()),
            "col" => self.integer(value, i32::MIN.into(), i32::MAX.into()),
            "discriminator" if self.has(Bug::DiscriminatorIsDropped) => {
                self.integer(value, 0, u32::MAX.into()).and(Ok(json!(0)))
            }
            "line" | "discriminator" | "cereal_class_version" => {
                self.integer(value, 0, u32::MAX.into())
            }
            _ => self.integer(value, 0, u64::MAX.into()),
        }
    }

    fn list(&self, value: &Value, keys: &str) -> Parsed {
        let room = if self.has(Bug::ListsHoldTwelveItems) { 12 } else { usize::MAX };
        let items = value.as_array().ok_or("expected a list")?;
        items.iter().take(room).map(|item| self.object(item, keys)).collect()
    }

    fn range(&self, value: &Value) -> Parsed {
        let range = self.object(value, "low high")?;
        if self.has(Bug::SizeIsComputedUnchecked) {
            assert!(range["high"].as_u64() >= range["low"].as_u64(), "the size is negative");
        }
        Ok(range)
    }

    fn string(&self, value: &Value) -> Parsed {
        let text = value.as_str().ok_or("expected a string")?;
        Ok(json!(match self.0 {
            Some(Bug::StringsEndAtNul) => text.split('\0').next().unwrap(),
            Some(Bug::StringsAreTrimmed) => text.trim_matches(' '),
            _ => text,
        }))
    }

    fn integer(&self, value: &Value, least: i128, most: i128) -> Parsed {
        let spelled = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let digits = match self.0 {
            Some(Bug::DigitsEndAtALetter) if value.is_string() => {
                spelled.split(char::is_alphabetic).next().unwrap()
            }
            _ => &spelled,
        };
        let mut number: i128 =
            digits.trim_matches(' ').parse().map_err(|_| "expected an integer")?;
        if self.has(Bug::NumbersWrap) && number > most {
            number &= most;
        }
        if !(least..=most).contains(&number) {
            return Err(format!("{number} is out of range"));
        }
        if self.has(Bug::NumbersGoThroughADouble) {
            number = most.min(number as f64 as i128);
        }
        Ok(json!(number))
    }
}
