//! The model's serde shape. Users store it, so keys and their order are frozen.
//!
//! Every struct starts with `cereal_class_version`. Version 0 has the C++'s keys; version 1 adds
//! ours after them. A value takes the lowest version that holds it. In formats without keys, the
//! version says how many fields follow.

mod causal;
mod symbols;
mod text;

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

const CLASS_VERSION: &str = "cereal_class_version";

/// Implements `Serialize` and `Deserialize` from a list of keys.
///
/// Each key is `name: type when read = value when written`. In `build`, a required key is bound to
/// its value and any other to an `Option`.
macro_rules! wire {
    ($model:ident { $($key:ident: $type:ty),* $(,)? }) => {
        wire!($model, |this| {
            required { $($key: $type = this.$key,)* }
            build Ok($model { $($key),* })
        });
    };
    ($model:ident, |$this:ident| {
        required { $($key:ident: $type:ty = $value:expr,)* }
        $(optional { $($optional:ident: $optional_type:ty = $optional_value:expr,)* })?
        $(version_1($is_needed:expr) { $($added:ident: $added_type:ty = $added_value:expr,)* })?
        build $build:expr
    }) => {
        const _: () = {
            use serde::de::{self, Error as _};
            use serde::ser::SerializeStruct;
            use $crate::wire::{CLASS_VERSION, Key};

            const NAME: &str = concat!("Symarc", stringify!($model));
            const KEYS: &[&str] = &[
                CLASS_VERSION,
                $(stringify!($key),)*
                $($(stringify!($optional),)*)?
                $($(stringify!($added),)*)?
            ];
            const ADDED: &[&str] = &[$($(stringify!($added),)*)?];

            impl serde::Serialize for $model {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    let $this = self;
                    let is_version_1 = [$($is_needed)?].contains(&true);
                    let length = KEYS.len() - if is_version_1 { 0 } else { ADDED.len() };
                    let mut fields = to.serialize_struct(NAME, length)?;
                    fields.serialize_field(CLASS_VERSION, &u32::from(is_version_1))?;
                    $(fields.serialize_field(stringify!($key), &$value)?;)*
                    $($(fields.serialize_field(stringify!($optional), &$optional_value)?;)*)?
                    $(if is_version_1 {
                        $(fields.serialize_field(stringify!($added), &$added_value)?;)*
                    })?
                    fields.end()
                }
            }

            #[allow(clippy::too_many_arguments, reason = "one per key")]
            fn build(
                $($key: $type,)*
                $($($optional: Option<$optional_type>,)*)?
                $($($added: Option<$added_type>,)*)?
            ) -> Result<$model, &'static str> {
                $build
            }

            struct Fields;

            impl<'de> de::Visitor<'de> for Fields {
                type Value = $model;

                fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    write!(f, "an object ({})", stringify!($model))
                }

                fn visit_seq<A: de::SeqAccess<'de>>(self, mut from: A) -> Result<$model, A::Error> {
                    let missing = A::Error::missing_field;
                    let version: u32 = from.next_element()?.ok_or_else(|| missing(CLASS_VERSION))?;
                    if version > u32::from(!ADDED.is_empty()) {
                        let message = format_args!("{NAME} version {version} needs a newer symarc");
                        return Err(A::Error::custom(message));
                    }
                    build(
                        $(from.next_element()?.ok_or_else(|| missing(stringify!($key)))?,)*
                        $($(from.next_element::<$optional_type>()?,)*)?
                        $($(if version == 1 { from.next_element::<$added_type>()? } else { None },)*)?
                    )
                    .map_err(A::Error::custom)
                }

                fn visit_map<A: de::MapAccess<'de>>(self, mut from: A) -> Result<$model, A::Error> {
                    let mut cereal_class_version = None::<u32>;
                    $(let mut $key = None;)*
                    $($(let mut $optional = None;)*)?
                    $($(let mut $added = None;)*)?
                    while let Some(key) = from.next_key_seed(Key(KEYS))? {
                        let Some(key) = key else {
                            from.next_value::<de::IgnoredAny>()?;
                            continue;
                        };
                        let is_repeated = match key {
                            $(stringify!($key) => $key.replace(from.next_value()?).is_some(),)*
                            $($(stringify!($optional) => {
                                $optional.replace(from.next_value()?).is_some()
                            })*)?
                            $($(stringify!($added) => $added.replace(from.next_value()?).is_some(),)*)?
                            _ => cereal_class_version.replace(from.next_value()?).is_some(),
                        };
                        if is_repeated {
                            return Err(A::Error::duplicate_field(key));
                        }
                    }
                    build(
                        $($key.ok_or_else(|| A::Error::missing_field(stringify!($key)))?,)*
                        $($($optional,)*)?
                        $($($added,)*)?
                    )
                    .map_err(A::Error::custom)
                }
            }

            impl<'de> serde::Deserialize<'de> for $model {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    from.deserialize_struct(NAME, KEYS, Fields)
                }
            }
        };
    };
}
use wire;

/// Reads a key as one of the given ones, or as `None`.
struct Key(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<&'static str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<&'static str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, position: u64) -> Result<Self::Value, E> {
        Ok(usize::try_from(position).ok().and_then(|position| self.0.get(position)).copied())
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        self.visit_bytes(key.as_bytes())
    }

    #[inline]
    fn visit_bytes<E: de::Error>(self, key: &[u8]) -> Result<Self::Value, E> {
        Ok(self.0.iter().find(|known| known.as_bytes() == key).copied())
    }
}

/// A list in which equal texts share their memory.
struct Sharing<T>(Vec<T>);

impl<'de, T: de::Deserialize<'de>> de::Deserialize<'de> for Sharing<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        crate::share_texts(|| Vec::deserialize(from)).map(Self)
    }
}

/// A list that grew while it was read, without the room that it will never use.
fn fitted<T>(mut items: Vec<T>) -> Vec<T> {
    items.shrink_to_fit();
    items
}
