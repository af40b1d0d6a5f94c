//! The top level of an archive, where the C++'s layout is not the model's own serde shape.

use serde::{Deserialize, Serialize};
use symarc_model::{
    Binary, CausalProfile, Convention, Document, Experiment, LineRow, Profiler, Record, Symbol,
    SymbolTable,
};

use super::de::not_null;
use super::sample::{SampleIn, SampleOut};
use crate::document_ref::DocumentRef;

#[derive(Default, Serialize)]
pub(crate) struct DocumentOut<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    symbols: Option<&'a [Symbol]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    binary: Option<&'a Binary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    convention: Option<Convention>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unattached_rows: &'a [LineRow],
    #[serde(skip_serializing_if = "Option::is_none")]
    omnitrace: Option<Root<RecordOut<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rocprofsys: Option<Root<RecordOut<'a>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with the key `causal`")]
pub(super) struct Root<R> {
    causal: Causal<R>,
}

impl<R> Root<R> {
    pub(super) fn new(records: Vec<R>) -> Self {
        Self { causal: Causal { records } }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with the key `records`")]
struct Causal<R> {
    records: Vec<R>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename = "SymarcRecord", expecting = "an object (Record)")]
pub(super) struct RecordWire<E, S> {
    #[serde(default)]
    cereal_class_version: u32,
    pub(super) startup_time: i64,
    pub(super) experiments: E,
    pub(super) runtime: u64,
    pub(super) samples: Vec<S>,
}

type RecordOut<'a> = RecordWire<&'a [Experiment], SampleOut<'a>>;
pub(super) type RecordIn = RecordWire<Vec<Experiment>, SampleIn>;

impl<'a> DocumentOut<'a> {
    pub(crate) fn new(document: DocumentRef<'a>) -> Self {
        match document {
            DocumentRef::Table(table) => Self {
                symbols: Some(&table.symbols),
                binary: Some(&table.binary).filter(|&binary| *binary != Binary::default()),
                convention: Some(table.convention).filter(|&each| each != Convention::Rocprof),
                unattached_rows: &table.unattached_rows,
                ..Self::default()
            },
            DocumentRef::Profile(profile) => {
                let records = profile.records.iter().map(record_out).collect();
                let root = Some(Root::new(records));
                match profile.profiler {
                    Profiler::Omnitrace => Self { omnitrace: root, ..Self::default() },
                    _ => Self { rocprofsys: root, ..Self::default() },
                }
            }
        }
    }
}

fn record_out(record: &Record) -> RecordOut<'_> {
    RecordWire {
        cereal_class_version: 0,
        startup_time: record.startup_time,
        experiments: &record.experiments,
        runtime: record.runtime,
        samples: record.samples.iter().map(SampleOut).collect(),
    }
}

#[derive(Deserialize)]
#[serde(try_from = "TopLevel")]
pub(crate) struct DocumentIn(pub(crate) Document);

#[derive(Deserialize)]
#[serde(expecting = "an object with the key `symbols`, `rocprofsys` or `omnitrace`")]
pub(super) struct TopLevel {
    #[serde(default, deserialize_with = "not_null")]
    pub(super) symbols: Option<Vec<Symbol>>,
    #[serde(default, deserialize_with = "not_null")]
    pub(super) binary: Option<Binary>,
    #[serde(default, deserialize_with = "not_null")]
    pub(super) convention: Option<Convention>,
    #[serde(default, deserialize_with = "not_null")]
    pub(super) unattached_rows: Option<Vec<LineRow>>,
    #[serde(default, deserialize_with = "not_null")]
    pub(super) omnitrace: Option<Root<RecordIn>>,
    #[serde(default, deserialize_with = "not_null")]
    pub(super) rocprofsys: Option<Root<RecordIn>>,
}

impl TryFrom<TopLevel> for DocumentIn {
    type Error = &'static str;

    fn try_from(top: TopLevel) -> Result<Self, Self::Error> {
        let TopLevel { symbols, binary, convention, unattached_rows, omnitrace, rocprofsys } = top;
        let has_table_keys = binary.is_some() || convention.is_some() || unattached_rows.is_some();
        match (symbols, omnitrace, rocprofsys) {
            (Some(symbols), None, None) => {
                let mut table =
                    SymbolTable::new(convention.unwrap_or(Convention::Rocprof), symbols);
                table.binary = binary.unwrap_or_default();
                table.unattached_rows = unattached_rows.unwrap_or_default();
                Ok(Self(table.into()))
            }
            (None, Some(root), None) if !has_table_keys => Ok(profile(Profiler::Omnitrace, root)),
            (None, None, Some(root)) if !has_table_keys => Ok(profile(Profiler::Rocprofsys, root)),
            (None, None, None) => Err("missing field `symbols`: expected a symbol table, or a \
                                       causal profile under `rocprofsys` or `omnitrace`"),
            _ => Err("an archive holds one symbol table or one causal profile, not several"),
        }
    }
}

fn profile(profiler: Profiler, root: Root<RecordIn>) -> DocumentIn {
    let mut profile = CausalProfile::default();
    profile.profiler = profiler;
    for wire in root.causal.records {
        let mut record = Record::default();
        record.startup_time = wire.startup_time;
        record.experiments = wire.experiments;
        record.runtime = wire.runtime;
        record.samples = wire.samples.into_iter().map(|sample| sample.0).collect();
        profile.records.push(record);
    }
    DocumentIn(profile.into())
}
