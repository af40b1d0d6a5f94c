use std::ffi::c_char;

use symarc::{Document, Format, Source, WriteOptions};

use crate::options::{SYMARC_COMPACT, SYMARC_ROCPROF, symarc_options};
use crate::pointers::path;
use crate::status::{bad_argument, guarded, symarc_status};

/// Saves an archive or a binary's symbols in the format that the extension of `to` names: .json,
/// .xml, .bincode, .msgpack or .symidx. The file appears whole or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_convert(
    from: *const c_char,
    to: *const c_char,
    options: Option<&symarc_options>,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, both are C strings.
        let (from, to) = unsafe { (path(from, "from")?, path(to, "to")?) };
        let format = Format::from_path(to)
            .ok_or_else(|| bad_argument("the extension of `to` names no format"))?;
        let flags = options.map_or(0, |options| options.flags);
        let source = symarc_options::pick(options, Source::open(from)?)?;
        let mut document = symarc_options::loader(options).load(source)?;
        match (&mut document, format) {
            _ if flags & SYMARC_ROCPROF == 0 => {}
            (_, Format::Json | Format::Xml) => drop(document.reduce_to_class_version_0()),
            (Document::Table(table), _) => table.convert_to_rocprof(),
            _ => {}
        }
        Ok(symarc::save(
            to,
            &document,
            format,
            &WriteOptions::default().compact(flags & SYMARC_COMPACT != 0),
        )?)
    })
}
