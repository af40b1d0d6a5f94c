//! The keys and types of every document, as the specification lists them.
//!
//! A **class** is a kind of object, such as a symbol or a range. The generator, the writers, the
//! comparison, the dictionary and the JSON Schema all read this one table.

use Type::{Double, Id, List, Numbered, Object, Text};

pub(crate) const CLASS_VERSION: &str = "cereal_class_version";

/// What a value may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Integer {
        least: i128,
        most: i128,
    },
    /// One of a closed set of numbers from 0 up, or a set of flags.
    Numbered {
        most: u8,
        default: u8,
    },
    Double,
    Text,
    /// A string that symarc fills with hex digits.
    Id,
    List(&'static Type),
    Object(&'static Class),
}

#[derive(Debug)]
pub(crate) struct Class {
    pub(crate) name: &'static str,
    /// Whether cereal gives it a class version.
    pub(crate) is_versioned: bool,
    pub(crate) fields: &'static [Field],
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Class {
    pub(crate) fn field(&self, key: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// The fields that a tree holds the values of.
    pub(crate) fn stored_fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        let is_stored =
            |field: &&Field| matches!(field.presence, Presence::Required | Presence::Version1);
        self.fields.iter().filter(is_stored)
    }

    pub(crate) fn added_fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.fields.iter().filter(|field| field.presence == Presence::Version1)
    }

    /// The class of the other layout, whose objects may share a list with this one's.
    pub(crate) fn twin(&self) -> Option<&'static Class> {
        let twins = [(&EARLY_SAMPLE, &SAMPLE), (&EARLY_EXPERIMENT, &EXPERIMENT)];
        let mut both_ways = twins.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]);
        both_ways.find(|(one, _)| *one == self).map(|(_, other)| other)
    }

    /// The specification's name for it. That has one type for classes that differ only in the layout
    /// of what they hold.
    pub(crate) fn specified_name(&self) -> &'static str {
        match self.name.strip_prefix("early_") {
            Some(name) if *self != EARLY_SAMPLE => name,
            _ => self.name,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub(crate) key: &'static str,
    pub(crate) holds: Type,
    pub(crate) presence: Presence,
    /// Its value may be unknown, which differs from any default.
    pub(crate) is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    Required,
    /// It is `dfunc`, which may be missing. A tree does not hold it: writers derive it from `func`.
    Derived,
    /// Class version 1 added it. Where it is missing, it has its default.
    Version1,
    /// Only another layout has it.
    Absent,
}

const fn field(key: &'static str, holds: Type) -> Field {
    Field { key, holds, presence: Presence::Required, is_optional: false }
}

const fn added(key: &'static str, holds: Type) -> Field {
    Field { presence: Presence::Version1, ..field(key, holds) }
}

const fn optional(key: &'static str, holds: Type, presence: Presence) -> Field {
    Field { key, holds, presence, is_optional: true }
}

const fn versioned(name: &'static str, fields: &'static [Field]) -> Class {
    Class { name, is_versioned: true, fields }
}

const fn plain(name: &'static str, fields: &'static [Field]) -> Class {
    Class { name, is_versioned: false, fields }
}

pub(crate) const U8: Type = Type::Integer { least: 0, most: u8::MAX as i128 };
pub(crate) const U32: Type = Type::Integer { least: 0, most: u32::MAX as i128 };
pub(crate) const U64: Type = Type::Integer { least: 0, most: u64::MAX as i128 };
const I32: Type = Type::Integer { least: i32::MIN as i128, most: i32::MAX as i128 };
pub(crate) const I64: Type = Type::Integer { least: i64::MIN as i128, most: i64::MAX as i128 };
const DFUNC: Field = Field { presence: Presence::Derived, ..field("dfunc", Text) };

pub(crate) static RANGE: Class = versioned("range", &[field("low", U64), field("high", U64)]);

pub(crate) static ROW: Class = versioned(
    "row",
    &[
        field("file", Text),
        field("line", U32),
        field("col", I32),
        field("address", Object(&RANGE)),
        field("discriminator", U32),
        added("flags", Numbered { most: 31, default: 0 }),
        added("vliw_op_index", U8),
        added("isa", U32),
    ],
);

pub(crate) static CALL: Class = versioned(
    "call",
    &[
        field("address", Object(&RANGE)),
        field("depth", U32),
        field("file", Text),
        field("line", U32),
        field("col", U32),
    ],
);

pub(crate) static INLINE: Class = versioned(
    "inline",
    &[
        field("func", Text),
        field("file", Text),
        field("line", U32),
        added("calls", List(&Object(&CALL))),
    ],
);

pub(crate) static SECTION: Class =
    versioned("section", &[field("name", Text), field("address", Object(&RANGE))]);

pub(crate) static SYMBOL: Class = versioned(
    "symbol",
    &[
        field("address", Object(&RANGE)),
        field("load_address", U64),
        field("line", U32),
        field("func", Text),
        field("file", Text),
        field("inlines", List(&Object(&INLINE))),
        field("dwarf_info", List(&Object(&ROW))),
        DFUNC,
        added("name", Text),
        added("binding", Numbered { most: 3, default: 3 }),
        added("visibility", Numbered { most: 4, default: 4 }),
        added("kind", Numbered { most: 2, default: 2 }),
        added("section", Object(&SECTION)),
        added("breakpoints", List(&U64)),
    ],
);

pub(crate) static BINARY: Class = versioned(
    "binary",
    &[
        field("path", Text),
        field("build_id", Id),
        field("architecture", Text),
        added("name", Text),
        added("system", Text),
        added("debug_id", Id),
        added("code_id", Text),
        optional("base_address", U64, Presence::Version1),
        added("addressing", Numbered { most: 1, default: 0 }),
    ],
);

pub(crate) static TABLE: Class = plain(
    "table",
    &[
        field("symbols", List(&Object(&SYMBOL))),
        added("binary", Object(&BINARY)),
        added("convention", Numbered { most: 1, default: 0 }),
        added("unattached_rows", List(&Object(&ROW))),
    ],
);

pub(crate) static SELECTION: Class = versioned(
    "selection",
    &[field("address", U64), field("symbol_address", U64), field("info", Object(&SYMBOL))],
);

pub(crate) static PROGRESS_POINT: Class = versioned(
    "progress_point",
    &[
        field("hash", U64),
        field("name", Text),
        field("delta", I64),
        field("arrival", I64),
        field("departure", I64),
        optional("in_flight", I64, Presence::Version1),
    ],
);

pub(crate) static PERIOD_STATS: Class = versioned(
    "period_stats",
    &[
        field("sum", I64),
        field("count", I64),
        field("min", I64),
        field("max", I64),
        field("sqr", I64),
        field("mean", I64),
        field("stddev", I64),
    ],
);

const fn experiment_fields(period_stats: Presence) -> [Field; 17] {
    [
        field("index", U64),
        field("virtual_speedup", U64),
        field("sampling_period", U64),
        field("start_time", U64),
        field("end_time", U64),
        field("experiment_time", U64),
        field("batch_size", U64),
        field("duration", U64),
        field("scaling_factor", U64),
        field("selected", U64),
        field("sample_delay", U64),
        field("delay_scaling", Double),
        field("total_delay", U64),
        field("global_delay", U64),
        field("selection", Object(&SELECTION)),
        field("progress_points", List(const { &Object(&PROGRESS_POINT) })),
        optional("period_stats", Object(&PERIOD_STATS), period_stats),
    ]
}

/// The **early** layout is that of omnitrace 1.8 and 1.9.
pub(crate) static EARLY_EXPERIMENT: Class = versioned("early_experiment", &EARLY_EXPERIMENT_FIELDS);
pub(crate) static EXPERIMENT: Class = versioned("experiment", &EXPERIMENT_FIELDS);
static EARLY_EXPERIMENT_FIELDS: [Field; 17] = experiment_fields(Presence::Required);
static EXPERIMENT_FIELDS: [Field; 17] = experiment_fields(Presence::Absent);

pub(crate) static FRAME: Class = plain(
    "frame",
    &[
        field("address", U64),
        field("line", U32),
        field("file", Text),
        field("func", Text),
        DFUNC,
        field("dwarf_info", List(&Object(&ROW))),
        field("inlines", List(&Object(&INLINE))),
    ],
);

pub(crate) static LOADER_ENTRY: Class =
    versioned("loader_entry", &[field("name", Text), field("address", U64)]);

pub(crate) static DLINFO: Class = versioned(
    "dlinfo",
    &[field("location", Object(&LOADER_ENTRY)), field("symbol", Object(&LOADER_ENTRY))],
);

pub(crate) static EARLY_SAMPLE: Class = versioned(
    "early_sample",
    &[field("location", Text), field("count", U64), field("info", Object(&SYMBOL))],
);

pub(crate) static SAMPLE: Class = versioned(
    "sample",
    &[
        field("count", U64),
        field("location", Text),
        field("info", Object(&FRAME)),
        field("dlinfo", Object(&DLINFO)),
    ],
);

pub(crate) static EARLY_RECORD: Class = versioned(
    "early_record",
    &[
        field("startup_time", I64),
        field("experiments", List(&Object(&EARLY_EXPERIMENT))),
        field("runtime", U64),
        field("samples", List(&Object(&EARLY_SAMPLE))),
    ],
);

pub(crate) static RECORD: Class = versioned(
    "record",
    &[
        field("startup_time", I64),
        field("experiments", List(&Object(&EXPERIMENT))),
        field("runtime", U64),
        field("samples", List(&Object(&SAMPLE))),
    ],
);

static EARLY_CAUSAL: Class =
    plain("early_causal", &[field("records", List(&Object(&EARLY_RECORD)))]);
static CAUSAL: Class = plain("causal", &[field("records", List(&Object(&RECORD)))]);
static EARLY_ROOT: Class = plain("early_root", &[field("causal", Object(&EARLY_CAUSAL))]);
pub(crate) static ROOT: Class = plain("root", &[field("causal", Object(&CAUSAL))]);

pub(crate) static EARLY_OMNITRACE: Class =
    plain("early_omnitrace", &[field("omnitrace", Object(&EARLY_ROOT))]);
pub(crate) static OMNITRACE: Class = plain("omnitrace", &[field("omnitrace", Object(&ROOT))]);
pub(crate) static ROCPROFSYS: Class = plain("rocprofsys", &[field("rocprofsys", Object(&ROOT))]);

/// These classes and all that their objects can hold, each once.
pub(crate) fn within(outermost: &[&'static Class]) -> Vec<&'static Class> {
    let mut classes = outermost.to_vec();
    let mut next = 0;
    while let Some(&class) = classes.get(next) {
        for field in class.fields {
            if let Object(inner) | List(&Object(inner)) = field.holds
                && !classes.contains(&inner)
            {
                classes.push(inner);
            }
        }
        next += 1;
    }
    classes
}
