//! A filter's serde shape. People write it by hand, so it has names where archives have numbers.
//! The C++ does not save its filters.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{FilterMode, Scope, ScopeFilter};
use crate::Text;

#[derive(Serialize, Deserialize)]
#[serde(rename = "ScopeFilter", deny_unknown_fields)]
struct Settings {
    mode: FilterMode,
    scopes: Vec<ScopeName>,
    expressions: Vec<Text>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ScopeName {
    Universal,
    Binary,
    Source,
    Function,
}

impl ScopeName {
    const ALL: [Self; 4] = [Self::Universal, Self::Binary, Self::Source, Self::Function];

    fn scope(self) -> Scope {
        match self {
            Self::Universal => Scope::UNIVERSAL,
            Self::Binary => Scope::BINARY,
            Self::Source => Scope::SOURCE,
            Self::Function => Scope::FUNCTION,
        }
    }
}

fn union_of(names: &[ScopeName]) -> Scope {
    names.iter().fold(Scope::from_bits(0), |union, name| union | name.scope())
}

impl Serialize for ScopeFilter {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut scopes = ScopeName::ALL.to_vec();
        scopes.retain(|name| self.scope.intersects(name.scope()));
        if union_of(&scopes) != self.scope {
            let bits = self.scope.bits();
            return Err(ser::Error::custom(format_args!(
                "the scope {bits:#x} has a bit with no name"
            )));
        }
        let expressions = self.alternatives.iter().map(|each| each.as_slice().into()).collect();
        Settings { mode: self.mode, scopes, expressions }.serialize(to)
    }
}

/// A malformed expression is an error.
impl<'de> Deserialize<'de> for ScopeFilter {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Settings { mode, scopes, expressions } = Settings::deserialize(from)?;
        Self::any_of(mode, union_of(&scopes), expressions).map_err(de::Error::custom)
    }
}
