use std::ffi::c_char;

use symarc::{Convention, Output, WriteOptions};

use crate::options::{SYMARC_COMPACT, SYMARC_ROCPROF, symarc_options};
use crate::pointers::path;
use crate::status::{bad_argument, guarded, symarc_status};

/// Saves an archive or a binary's symbols in the format that the extension of `to` names: .json,
/// .xml, .bincode, .msgpack, .symidx, .gsym or .sym. A further .gz, .zst or .xz compresses it. The
/// file appears whole or not at all.
///
/// Without `SYMARC_FORCE`, it replaces no file that could not be made again, such as another run's
/// profile, and gives `SYMARC_ERROR_UNSUPPORTED`. A file that the user may not write gives
/// `SYMARC_ERROR_IO`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_convert(
    from: *const c_char,
    to: *const c_char,
    options: Option<&symarc_options>,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, both are C strings.
        let (from, to) = unsafe { (path(from, "from")?, path(to, "to")?) };
        let output = Output::from_path(to)
            .ok_or_else(|| bad_argument("the extension of `to` names no format"))?;
        let flags = options.map_or(0, |options| options.flags);
        let source = symarc_options::pick(options, symarc_options::loader(options).open(from)?)?;
        let convention =
            if flags & SYMARC_ROCPROF != 0 { Convention::Rocprof } else { Convention::Symarc };
        let style = WriteOptions::default().compact(flags & SYMARC_COMPACT != 0);
        let output = output.write_options(style).prepared_for(convention, None);
        let loader = symarc_options::loader(options);
        let saved = loader.convert(source, to, &output)?;
        saved.warnings.iter().for_each(|warning| loader.warn(warning));
        Ok(())
    })
}
