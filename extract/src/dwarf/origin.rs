use gimli::{AttributeValue, UnitOffset};
use symarc_model::Text;

use super::Context;
use super::file::UnitRef;
use super::lines::or_zero;

/// Real chains have three entries: the code, its abstract origin, and that one's declaration.
const MAX_ENTRIES: usize = 16;

/// What a function or variable is called, and where it is declared.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// The linkage name, else the plain one.
    pub(crate) name: Text,
    pub(crate) file: Text,
    pub(crate) line: u32,
}

/// Each attribute comes from the first entry along the chain of origins that has it.
pub(super) fn describe(start: (UnitRef<'_, '_>, UnitOffset), context: &Context<'_>) -> Origin {
    let (mut linkage_name, mut name, mut file, mut line) = (None, None, None, None);
    let mut pending = vec![start];
    for _ in 0..MAX_ENTRIES {
        let Some((unit, offset)) = pending.pop() else { break };
        // The entry may lie in another unit, whose damage is reported as that unit's.
        let Ok(entry) = unit.unit.entry(offset) else { continue };
        for attribute in entry.attrs() {
            match attribute.name() {
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    linkage_name = linkage_name.or_else(|| unit.string(attribute.value()));
                }
                gimli::DW_AT_name => name = name.or(Some((unit, attribute.value()))),
                gimli::DW_AT_decl_line => line = line.or(attribute.udata_value()),
                gimli::DW_AT_decl_file
                    if let AttributeValue::FileIndex(number) = attribute.value() =>
                {
                    file = file
                        .or_else(|| unit.files(&context.paths).get(usize::try_from(number).ok()?));
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    pending.extend(unit.follow(attribute.value()));
                }
                _ => {}
            }
        }
    }
    let name = linkage_name.or_else(|| name.and_then(|(unit, value)| unit.string(value)));
    Origin {
        name: context.names.get(name.unwrap_or_default(), Text::clone),
        file: file.cloned().unwrap_or_default(),
        line: line.map_or(0, or_zero),
    }
}
