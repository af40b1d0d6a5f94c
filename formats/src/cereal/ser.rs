//! A serde serializer that drives a [`Sink`] and places class versions as cereal does.

use serde::ser::{self, Error as _, Serialize};

use super::sink::{Discard, Scalar, Sink};
use super::{CLASS_VERSION, Failure, MAX_NESTING, too_deep};
use crate::error::Error;

type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// Writes each type's class version once, on its first object.
pub(crate) fn write_with_versions<T: Serialize + ?Sized>(
    sink: impl Sink,
    value: &T,
) -> Result<(), Error> {
    // The first object must show the highest version that any object of its type needs.
    let versions = run(Discard, value, Versions::Survey(Vec::new()))?;
    run(sink, value, Versions::Unwritten(versions)).map(drop)
}

pub(crate) fn write_without_versions<T: Serialize>(
    sink: impl Sink,
    value: &T,
) -> Result<(), Error> {
    run(sink, value, Versions::Unwritten(Vec::new())).map(drop)
}

type ClassVersions = Vec<(&'static str, u64)>;

enum Versions {
    Survey(ClassVersions),
    Unwritten(ClassVersions),
}

fn run<T: Serialize + ?Sized>(
    sink: impl Sink,
    value: &T,
    versions: Versions,
) -> Result<ClassVersions, Error> {
    let mut writer = Writer { sink, versions, next: Next::Root, map_key: String::new(), depth: 0 };
    value.serialize(&mut writer).map_err(|failure| failure.0)?;
    let (Versions::Survey(versions) | Versions::Unwritten(versions)) = writer.versions;
    Ok(versions)
}

/// What the next value is for. A key is held back until its value proves not to be `None`.
#[derive(Clone, Copy)]
enum Next {
    Root,
    Field(&'static str),
    /// The value of [`Writer::map_key`].
    MapValue,
    Item,
    MapKey,
    VersionOf(&'static str),
}

struct Writer<S> {
    sink: S,
    versions: Versions,
    next: Next,
    map_key: String,
    depth: usize,
}

impl<S: Sink> Writer<S> {
    // With these inlined, the compiler knows what is next at each field of a struct, and its key.
    #[inline(always)]
    fn begin_value(&mut self) -> Result {
        match self.next {
            Next::Field(key) => Ok(self.sink.key(key)?),
            Next::MapValue => Ok(self.sink.key(&self.map_key)?),
            Next::Item => Ok(()),
            Next::Root => Err(Failure::custom("an archive's top level must be a struct")),
            Next::MapKey => Err(Failure::custom("a map's keys must be strings")),
            Next::VersionOf(_) => Err(Failure::custom("`cereal_class_version` must be unsigned")),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, value: Scalar<'_>) -> Result {
        match (self.next, value) {
            (Next::VersionOf(class), Scalar::Unsigned(version)) => self.version(class, version),
            (Next::MapKey, Scalar::Text(key)) => {
                self.map_key = str::from_utf8(key).map_err(Failure::custom)?.to_owned();
                self.next = Next::MapValue;
                Ok(())
            }
            _ => {
                self.begin_value()?;
                Ok(self.sink.scalar(value)?)
            }
        }
    }

    #[inline]
    fn version(&mut self, class: &'static str, version: u64) -> Result {
        match &mut self.versions {
            Versions::Survey(seen) => match seen.iter_mut().find(|(name, _)| *name == class) {
                Some((_, highest)) => *highest = version.max(*highest),
                None => seen.push((class, version)),
            },
            Versions::Unwritten(unwritten) => {
                if let Some(place) = unwritten.iter().position(|(name, _)| *name == class) {
                    self.sink.key(CLASS_VERSION)?;
                    self.sink.scalar(Scalar::Unsigned(unwritten.swap_remove(place).1))?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(too_deep().into()) } else { Ok(()) }
    }

    #[inline]
    fn object(&mut self, class: &'static str, length: usize) -> Result<Object<'_, S>> {
        if !matches!(self.next, Next::Root) {
            self.begin_value()?;
        }
        self.descend()?;
        Ok(Object { writer: self, class, unopened: Some(length), is_variant: false })
    }

    fn list(&mut self, length: usize) -> Result<List<'_, S>> {
        self.begin_value()?;
        self.descend()?;
        self.sink.begin_list(length)?;
        Ok(List { writer: self, position: 0, is_variant: false })
    }

    fn begin_variant(&mut self, variant: &'static str) -> Result {
        self.object("", 1)?.open(false)?;
        self.next = Next::Field(variant);
        Ok(())
    }

    #[inline]
    fn end_object(&mut self) -> Result {
        self.depth -= 1;
        Ok(self.sink.end_object()?)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Result {
            self.scalar(Scalar::$variant(value.into()))
        }
    )*};
}

impl<'a, S: Sink> ser::Serializer for &'a mut Writer<S> {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = List<'a, S>;
    type SerializeTuple = List<'a, S>;
    type SerializeTupleStruct = List<'a, S>;
    type SerializeTupleVariant = List<'a, S>;
    type SerializeMap = Object<'a, S>;
    type SerializeStruct = Object<'a, S>;
    type SerializeStructVariant = Object<'a, S>;

    /// So that a `Text` arrives as its bytes, UTF-8 or not.
    fn is_human_readable(&self) -> bool {
        false
    }

    scalars! {
        serialize_bool(bool) => Bool,
        serialize_u8(u8) => Unsigned,
        serialize_u16(u16) => Unsigned,
        serialize_u32(u32) => Unsigned,
        serialize_u64(u64) => Unsigned,
        serialize_i8(i8) => Signed,
        serialize_i16(i16) => Signed,
        serialize_i32(i32) => Signed,
        serialize_i64(i64) => Signed,
        serialize_bytes(&[u8]) => Text,
    }

    fn serialize_f32(self, value: f32) -> Result {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result {
        if !value.is_finite() {
            return Err(crate::error::not_finite(value).into());
        }
        self.scalar(Scalar::Float(value))
    }

    fn serialize_char(self, value: char) -> Result {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_none(self) -> Result {
        match self.next {
            Next::Field(key) => Ok(self.sink.absent(key)?),
            Next::MapValue => Ok(self.sink.absent(&self.map_key)?),
            _ => Err(Failure::custom("only a field can be `None`")),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        self.object("", 0)?.finish()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result {
        self.begin_variant(variant)?;
        value.serialize(&mut *self)?;
        self.end_object()
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<List<'a, S>> {
        // Only MessagePack needs lengths, and it only gets our own types, which know theirs.
        self.list(length.unwrap_or_default())
    }

    fn serialize_tuple(self, length: usize) -> Result<List<'a, S>> {
        self.list(length)
    }

    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<List<'a, S>> {
        self.list(length)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<List<'a, S>> {
        self.begin_variant(variant)?;
        Ok(List { is_variant: true, ..self.list(length)? })
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Object<'a, S>> {
        self.object("", length.unwrap_or_default())
    }

    #[inline]
    fn serialize_struct(self, class: &'static str, length: usize) -> Result<Object<'a, S>> {
        self.object(class, length)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<Object<'a, S>> {
        self.begin_variant(variant)?;
        Ok(Object { is_variant: true, ..self.object("", length)? })
    }
}

struct List<'a, S> {
    writer: &'a mut Writer<S>,
    position: usize,
    is_variant: bool,
}

macro_rules! list_traits {
    ($($trait:ident::$method:ident),*) => {$(
        impl<S: Sink> ser::$trait for List<'_, S> {
            type Ok = ();
            type Error = Failure;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
                self.writer.sink.item(self.position)?;
                self.position += 1;
                self.writer.next = Next::Item;
                value.serialize(&mut *self.writer)
            }

            fn end(self) -> Result {
                self.writer.depth -= 1;
                self.writer.sink.end_list()?;
                if self.is_variant { self.writer.end_object() } else { Ok(()) }
            }
        }
    )*};
}

list_traits!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

struct Object<'a, S> {
    writer: &'a mut Writer<S>,
    /// Empty for what cannot have a class version.
    class: &'static str,
    /// Its length, until the first key shows whether that counts a class version.
    unopened: Option<usize>,
    is_variant: bool,
}

impl<S: Sink> Object<'_, S> {
    #[inline(always)]
    fn open(&mut self, is_versioned: bool) -> Result {
        if let Some(length) = self.unopened.take() {
            self.writer.sink.begin_object(length.saturating_sub(is_versioned.into()))?;
        }
        Ok(())
    }

    #[inline]
    fn finish(mut self) -> Result {
        self.open(false)?;
        self.writer.end_object()?;
        if self.is_variant { self.writer.end_object() } else { Ok(()) }
    }
}

macro_rules! struct_traits {
    ($($trait:ident),*) => {$(
        impl<S: Sink> ser::$trait for Object<'_, S> {
            type Ok = ();
            type Error = Failure;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result {
                let is_version = key == CLASS_VERSION && !self.class.is_empty();
                self.open(is_version)?;
                self.writer.next =
                    if is_version { Next::VersionOf(self.class) } else { Next::Field(key) };
                value.serialize(&mut *self.writer)
            }

            fn end(self) -> Result {
                self.finish()
            }
        }
    )*};
}

struct_traits!(SerializeStruct, SerializeStructVariant);

impl<S: Sink> ser::SerializeMap for Object<'_, S> {
    type Ok = ();
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        self.open(false)?;
        self.writer.next = Next::MapKey;
        key.serialize(&mut *self.writer)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        value.serialize(&mut *self.writer)
    }

    fn end(self) -> Result {
        self.finish()
    }
}
