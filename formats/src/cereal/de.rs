//! Wraps a format's deserializer. It tracks the path, notes what is skipped, hands out class
//! versions, takes numbers in quotes, and lets no list pass for a struct or a string.
//!
//! In serde a type asks a deserializer for a value, and the deserializer calls the type's visitor
//! back with what it finds. Both directions pass through here:
//!
//! 1. [`Layer`] takes the request, remembers it as a [`Want`], and asks the format.
//! 2. [`Wanting`] takes the format's answer, and converts or refuses it by what was wanted.
//! 3. [`Items`] and [`Entries`] go through a list or an object. They keep the path, and put a new
//!    `Layer` around each value in it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{
    MapAccessDeserializer, StrDeserializer, U32Deserializer, UsizeDeserializer,
};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess,
    Unexpected, Visitor,
};

use super::reading::{Reading, Step};
use super::{CLASS_VERSION, MAX_KEY_LENGTH, too_long};

/// Reads a value from a format's deserializer by cereal's conventions.
pub(crate) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    format: D,
    reading: &mut Reading,
) -> Result<T, D::Error> {
    deserialize_seed(PhantomData, format, reading)
}

/// [`deserialize`], for a reader that has state of its own.
pub(crate) fn deserialize_seed<'de, S: DeserializeSeed<'de>, D: Deserializer<'de>>(
    seed: S,
    format: D,
    reading: &mut Reading,
) -> Result<S::Value, D::Error> {
    symarc_model::share_texts(|| seed.deserialize(Layer { inner: format, reading }))
}

/// Reads the value of a key that may be missing. `Option` itself would take null for missing.
pub(super) fn not_null<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    format: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(format).map(Some)
}

/// Unlike `trim_ascii`, it leaves a form feed, which is no white space in JSON or XML.
#[inline]
pub(super) fn trim_space(text: &str) -> &str {
    text.trim_matches([' ', '\t', '\r', '\n'])
}

/// Wraps a format's deserializer. It also wraps a seed, so as to wrap the deserializer that the
/// seed is later given.
struct Layer<'r, T> {
    inner: T,
    reading: &'r mut Reading,
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Layer<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Layer { inner: format, reading: self.reading })
    }
}

/// The kind of value that the type being read has asked for.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    Anything,
    Integer,
    Float,
    Bool,
    Text,
    List,
    Enum,
    Object(Class),
}

/// A struct, as serde describes it. A map has no name and no keys.
#[derive(Clone, Copy, Default, PartialEq)]
struct Class {
    name: &'static str,
    keys: &'static [&'static str],
}

/// `W by H for M` defines the methods `M`, which call the format's method `H` and want a `W`.
macro_rules! ask {
    ($($want:ident by $hint:ident for $($method:ident($($unused:ty),*))*;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$hint(Wanting { visitor, want: Want::$want, reading: self.reading })
        }
    )*)*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Layer<'_, D> {
    type Error = D::Error;

    /// This makes a `Text` ask for bytes. Only then does JSON let through what is not UTF-8.
    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let goes_by_look = self.reading.goes_by_look;
        let wanting = Wanting { visitor, want: Want::Anything, reading: self.reading };
        if goes_by_look {
            // XML's `deserialize_any` is taken: it gives the strings that `Wanting` parses.
            self.inner.deserialize_newtype_struct("", wanting)
        } else {
            self.inner.deserialize_any(wanting)
        }
    }

    ask! {
        Anything by deserialize_option for deserialize_option();
        Integer by deserialize_any for
            deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
            deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64();
        Float by deserialize_any for deserialize_f32() deserialize_f64();
        Bool by deserialize_any for deserialize_bool();
        Text by deserialize_any for
            deserialize_char() deserialize_str() deserialize_string() deserialize_identifier();
        Text by deserialize_bytes for deserialize_bytes() deserialize_byte_buf();
        List by deserialize_seq for
            deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize);
        Enum by deserialize_any for deserialize_enum(&'static str, &'static [&'static str]);
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let is_messagepack = self.reading.is_messagepack;
        let wanting = Wanting { visitor, want: Want::List, reading: self.reading };
        if is_messagepack {
            // Asked for a list, rmp-serde would make one of the bytes of a `bin`.
            self.inner.deserialize_any(wanting)
        } else {
            self.inner.deserialize_seq(wanting)
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let want = Want::Object(Class { name, keys });
        self.inner.deserialize_map(Wanting { visitor, want, reading: self.reading })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_ignored_any(IgnoredAny)?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.reading.note_skipped();
        self.deserialize_unit(visitor)
    }
}

/// Wraps the visitor of the type being read.
struct Wanting<'r, V> {
    visitor: V,
    want: Want,
    reading: &'r mut Reading,
}

/// Defines visitor methods that hand their value on unchanged.
macro_rules! pass_on {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        #[inline]
        fn $method<E: Error>(self $(, $value: $type)?) -> Result<V::Value, E> {
            self.visitor.$method($($value)?)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Wanting<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(f)
    }

    pass_on! {
        visit_bool(value: bool) visit_u64(value: u64) visit_i64(value: i64)
        visit_none() visit_unit()
    }

    #[inline]
    fn visit_bytes<E: Error>(self, text: &[u8]) -> Result<V::Value, E> {
        self.reading.spend_on_text(text)?;
        self.visitor.visit_bytes(text)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<V::Value, E> {
        if value.is_finite() {
            self.visitor.visit_f64(value)
        } else {
            Err(E::invalid_value(Unexpected::Float(value), &"a finite number"))
        }
    }

    /// All of XML's scalars arrive here, and so do JSON's numbers in quotes.
    #[inline]
    fn visit_str<E: Error>(self, text: &str) -> Result<V::Value, E> {
        let word = trim_space(text);
        match self.want {
            Want::Integer | Want::Float | Want::Anything if self.reading.is_messagepack => {
                Err(E::invalid_type(Unexpected::Str(text), &self))
            }
            Want::Integer if let Ok(number) = word.parse() => self.visitor.visit_u64(number),
            Want::Integer if let Ok(number) = word.parse() => self.visitor.visit_i64(number),
            Want::Float if let Ok(number) = word.parse() => self.visit_f64(number),
            Want::Bool if let Ok(truth) = word.parse() => self.visitor.visit_bool(truth),
            Want::Enum => self.visitor.visit_enum(StrDeserializer::new(text)),
            _ => {
                self.reading.spend_on_text(text.as_bytes())?;
                self.visitor.visit_str(text)
            }
        }
    }

    fn visit_some<D: Deserializer<'de>>(self, format: D) -> Result<V::Value, D::Error> {
        self.visitor.visit_some(Layer { inner: format, reading: self.reading })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        if !matches!(self.want, Want::List | Want::Anything) {
            return Err(A::Error::invalid_type(Unexpected::Other("list"), &self));
        }
        self.visitor.visit_seq(Items { items, position: 0, reading: self.reading })
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<V::Value, A::Error> {
        let class = if let Want::Object(class) = self.want { class } else { Class::default() };
        let mut entries = Entries {
            entries,
            class,
            reading: self.reading,
            state: State::Unversioned,
            // Only a type's first object has its class version.
            next_key: usize::from(class.keys.first() == Some(&CLASS_VERSION)),
            unlisted_keys: None,
        };
        if self.want != Want::Enum {
            return self.visitor.visit_map(entries);
        }
        // An enum is an object whose only key names the variant.
        let variant = self.visitor.visit_enum(MapAccessDeserializer::new(&mut entries))?;
        match entries.next_key::<IgnoredAny>()? {
            None => Ok(variant),
            Some(_) => Err(A::Error::custom("an enum has one variant at a time")),
        }
    }
}

/// Wraps a format's access to a list.
struct Items<'r, A> {
    items: A,
    /// The position of the next item.
    position: usize,
    reading: &'r mut Reading,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Items<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.reading.path.push(Step::Item(self.position));
        self.position += 1;
        let item = self.items.next_element_seed(Layer { inner: seed, reading: self.reading })?;
        if item.is_some() {
            self.reading.spend_on_item::<S::Value, A::Error>()?;
        }
        self.reading.path.pop();
        Ok(item)
    }
}

/// How far an object has got with its class version.
#[derive(Clone, Copy)]
enum State {
    /// It has shown none so far.
    Unversioned,
    /// The key of its class version was just read, and the number comes next.
    AtVersion,
    /// It has shown its own.
    Versioned,
    /// The object has ended without a class version, and is being given this one.
    Inheriting(u32),
    /// It has been given one, and the format must not be asked for more keys.
    Ended,
}

/// Wraps a format's access to an object.
struct Entries<'r, A> {
    entries: A,
    class: Class,
    reading: &'r mut Reading,
    state: State,
    /// Where in the class's keys to look first: they mostly come in order.
    next_key: usize,
    /// The keys so far that the class does not list. A struct refuses a repeat of its own keys,
    /// but would let a repeat of these through.
    unlisted_keys: Option<BTreeSet<String>>,
}

impl<'de, A: MapAccess<'de>> Entries<'_, A> {
    /// The value of the key of its class version.
    #[cold]
    fn version(&mut self) -> Result<u32, A::Error> {
        if let State::Inheriting(version) = self.state {
            self.state = State::Ended;
            return Ok(version);
        }
        let version =
            self.entries.next_value_seed(Layer { inner: PhantomData, reading: self.reading })?;
        self.reading.note_version(self.class.name, version);
        self.state = State::Versioned;
        Ok(version)
    }

    #[cold]
    fn note_unlisted<E: Error>(&mut self, key: &str) -> Result<(), E> {
        self.reading.spend_on_text(key.as_bytes())?;
        if key.len() > MAX_KEY_LENGTH {
            return Err(E::custom(too_long("a key", MAX_KEY_LENGTH)));
        }
        if !self.unlisted_keys.get_or_insert_default().insert(key.to_owned()) {
            return Err(E::custom(format_args!("duplicate field `{key}`")));
        }
        Ok(())
    }

    /// Steps into the value of a key that the format gave.
    #[inline(always)]
    fn enter(&mut self, key: Cow<'static, str>) {
        if key == CLASS_VERSION {
            self.state = State::AtVersion;
        }
        self.reading.path.push(Step::Key(key));
    }

    /// At the object's end: the class version that its struct has a field for, if it showed none.
    #[inline]
    fn version_to_inherit(&self) -> Option<u32> {
        if !matches!(self.state, State::Unversioned) {
            return None;
        }
        let version = self.reading.inherited_version(self.class.name)?;
        self.class.keys.contains(&CLASS_VERSION).then_some(version)
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        if matches!(self.state, State::Ended) {
            return Ok(None);
        }
        let known = KeyAmong { keys: self.class.keys, next: &mut self.next_key };
        let read = match self.entries.next_key_seed(known)? {
            Some(Key::Listed(place)) => {
                let key = self.class.keys[place];
                // serde lets a struct's key be given by its place, which spares a second search. A
                // user's type may have aliases, which would shift the places.
                let read = match self.reading.is_of_a_document() {
                    true => seed.deserialize(UsizeDeserializer::new(place))?,
                    false => seed.deserialize(StrDeserializer::new(key))?,
                };
                self.enter(key.into());
                read
            }
            Some(Key::Unlisted(key)) => {
                self.note_unlisted(&key)?;
                let read = seed.deserialize(StrDeserializer::new(&key))?;
                self.enter(key.into_string().into());
                read
            }
            None => {
                let Some(version) = self.version_to_inherit() else { return Ok(None) };
                let read = seed.deserialize(StrDeserializer::new(CLASS_VERSION))?;
                self.enter(CLASS_VERSION.into());
                self.state = State::Inheriting(version);
                read
            }
        };
        Ok(Some(read))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = match self.state {
            State::AtVersion | State::Inheriting(_) => {
                seed.deserialize(U32Deserializer::new(self.version()?))
            }
            _ => self.entries.next_value_seed(Layer { inner: seed, reading: self.reading }),
        }?;
        self.reading.path.pop();
        Ok(value)
    }
}

enum Key {
    /// Its place among those of its class.
    Listed(usize),
    Unlisted(Box<str>),
}

/// Reads a key, and copies it only if it is not among `keys`.
struct KeyAmong<'a> {
    keys: &'static [&'static str],
    /// Where in `keys` to look first. It is left just past the key that was found.
    next: &'a mut usize,
}

impl<'de> DeserializeSeed<'de> for KeyAmong<'_> {
    type Value = Key;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<Self::Value, D::Error> {
        format.deserialize_bytes(self)
    }
}

impl Visitor<'_> for KeyAmong<'_> {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        self.visit_bytes(key.as_bytes())
    }

    #[inline(always)]
    fn visit_bytes<E: Error>(self, key: &[u8]) -> Result<Self::Value, E> {
        let is_it = |known: &&str| known.as_bytes() == key;
        let is_next = self.keys.get(*self.next).is_some_and(is_it);
        match if is_next { Some(*self.next) } else { self.keys.iter().position(is_it) } {
            Some(place) => {
                *self.next = place + 1;
                Ok(Key::Listed(place))
            }
            None => str::from_utf8(key)
                .map(|key| Key::Unlisted(key.into()))
                .map_err(|_| E::invalid_value(Unexpected::Bytes(key), &"a key in UTF-8")),
        }
    }
}
