use std::ffi::c_char;

use symarc::{Convention, Format, Source, SourceKind, WriteOptions};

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
        let loader = symarc_options::loader(options);
        if format == Format::Index && source.kind() == SourceKind::Elf {
            return Ok(symarc::save_index(to, &loader.load_as_index(source)?)?);
        }
        let convention =
            if flags & SYMARC_ROCPROF != 0 { Convention::Rocprof } else { Convention::Symarc };
        let mut document = loader.load(source)?;
        symarc::prepare_to_save(&mut document, format, convention, None);
        let style = WriteOptions::default().compact(flags & SYMARC_COMPACT != 0);
        Ok(symarc::save(to, &document, format, &style)?)
    })
}
