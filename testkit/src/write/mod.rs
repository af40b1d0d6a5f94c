//! Turns a plan into bytes.
//!
//! These writers share no code with symarc's own, so that a mistake in one shows against the other.
//! They also write what those never would: every other spelling, and the defects.

mod bincode;
mod damage;
mod json;
mod keyed;
mod msgpack;
mod page;
mod spelled;
mod unknown_keys;
mod wrong_members;
mod wrong_values;
mod xml;
mod xml_strings;

use std::collections::BTreeMap;

use symarc_formats::Format;

use crate::classes::Type;
use crate::forms::named_forms;
use crate::plan::Plan;
use crate::sealing::{self, seal};
use crate::{Case, Feature, Kind};
use damage::damages;

/// The file with its verdict.
pub(crate) fn case(plan: &Plan) -> Case {
    let mut field = None;
    let reason = match plan.defect() {
        Some((defect, route)) if route.is_empty() => defect.feature.description().to_owned(),
        Some((defect, route)) => {
            let path = field.insert(plan.document.path(&route));
            format!("{path}: {}", defect.feature.description())
        }
        None if plan.kind == Kind::Realistic => "it is an ordinary file".to_owned(),
        None => "its values and its spellings are all allowed".to_owned(),
    };
    Case {
        bytes: file(plan),
        format: plan.format,
        kind: plan.kind,
        layout: plan.layout,
        reason,
        field,
        features: Vec::from_iter(plan.features()),
        expected: (plan.kind != Kind::Broken).then(|| plain_json(plan)),
    }
}

pub(crate) fn file(plan: &Plan) -> Vec<u8> {
    let mut file = match plan.format {
        Format::Json => json::write(&keyed::spell(plan), plan),
        Format::Xml => xml::write(&keyed::spell(plan), plan),
        Format::MessagePack => seal(plan.format, &msgpack::write(&keyed::spell(plan), plan)),
        _ => {
            let mut file = seal(plan.format, &bincode::write(plan));
            // The checksum does not cover the version.
            file[sealing::VERSION_AT] = bincode::version(plan);
            file
        }
    };
    if let Some(defect) = plan.document.defect
        && let Some(damage) = defect.pick_any(&damages(defect.feature, plan.format))
    {
        damage(&mut file);
    }
    file
}

/// The document of a valid plan, as the profiler would write it.
pub(crate) fn plain_json(plan: &Plan) -> Vec<u8> {
    file(&Plan { format: Format::Json, spellings: BTreeMap::new(), ..plan.clone() })
}

/// How many forms a spelling has, or a defect at a node of this type. One of the writers' tables
/// lists them, unless there is only one.
pub(crate) fn form_count(feature: Feature, holds: Type, format: Format) -> usize {
    let holds_items = matches!(holds, Type::List(_) | Type::Object(_));
    let counts = [
        named_forms(feature),
        wrong_values::wrong_values(feature, holds, format).len(),
        damages(feature, format).len(),
        match holds {
            Type::Object(class) => wrong_members::wrong_members(feature, class, format).len(),
            _ => 0,
        },
        match format {
            Format::Json => json::flaws(feature, holds).len(),
            Format::Xml => xml::flaws(feature).len(),
            _ if feature == Feature::FalseLength => {
                wrong_values::false_lengths(0, holds_items, format).len()
            }
            _ => 0,
        },
    ];
    counts.into_iter().fold(1, usize::max)
}
