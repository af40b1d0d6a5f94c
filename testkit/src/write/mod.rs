//! Turns a plan into bytes.
//!
//! These writers share no code with symarc's own, so that a mistake in one shows against the other.
//! They also write what those never would: every other spelling, and the defects.

mod bincode;
mod false_numbers;
mod json;
mod keyed;
mod msgpack;
mod page;
mod xml;

use symarc_formats::Format;

use crate::feature::Features;
use crate::node::Defect;
use crate::plan::Plan;
use crate::sealing::{self, seal};
use crate::{Case, Feature, Kind};
use false_numbers::LATER_VERSION;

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
    if let Some(defect) = plan.document.defect {
        damage(&mut file, plan.format, defect);
    }
    file
}

/// The document of a valid plan, as the profiler would write it.
pub(crate) fn plain_json(plan: &Plan) -> Vec<u8> {
    file(&Plan { format: Format::Json, spellings: Features::new(), ..plan.clone() })
}

/// Applies a defect of the whole file.
fn damage(file: &mut Vec<u8>, format: Format, defect: Defect) {
    match (defect.feature, format) {
        (Feature::Cut, _) => {
            // A text that loses only its last line ends is still whole.
            let last = file.trim_ascii_end().len() - 1;
            file.truncate(match defect.form {
                0 => last,
                1 => 0,
                form => last * usize::from(form) / 256,
            });
        }
        (Feature::TrailingBytes, Format::Json) => file.extend_from_slice(b"{}"),
        (Feature::TrailingBytes, Format::Xml) => file.extend_from_slice(b"<more/>"),
        (Feature::TrailingBytes, Format::MessagePack) => file.push(0),
        (Feature::TrailingBytes, _) => {
            file.push(0);
            sealing::reseal(file);
        }
        (Feature::BadChecksum, Format::Bincode) => file[sealing::CHECKSUM_AT] ^= 1,
        (Feature::BadChecksum, _) => {
            let last = file.len() - 1;
            file[last] ^= 1;
        }
        (Feature::NewerVersion, Format::Bincode) => file[sealing::VERSION_AT] = LATER_VERSION,
        (Feature::NewerVersion, _) => {
            file[sealing::MSGPACK_VERSION_AT] = LATER_VERSION;
            sealing::reseal(file);
        }
        (Feature::FalseFileLength, _) => {
            let length = file.len() as u64;
            sealing::fill_header(file, defect.pick(&[length + 1, length - 1, 0, u64::MAX]));
        }
        _ => {}
    }
}
