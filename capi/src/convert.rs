use std::ffi::c_char;
use std::path::Path;

use symarc::{Job, Output, printable};

use crate::options::symarc_options;
use crate::pointers::{bytes, path};
use crate::status::{Result, bad_argument, guarded, symarc_status};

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
        let output = Output::from_path(to).ok_or_else(|| {
            let to = printable(to.as_os_str().as_encoded_bytes());
            bad_argument(format!("{to}: its extension names no format; use {}", Output::EXTENSIONS))
        })?;
        let loader = symarc_options::loader(options);
        let source = symarc_options::pick(options, loader.open(from)?)?;
        let saved = loader.convert(source, to, &symarc_options::output(options, output))?;
        saved.warnings.iter().for_each(|warning| loader.warn(warning));
        Ok(())
    })
}

/// Converts the file `from`, or each archive and symbol file under that folder, to a file under
/// `folder`. `format` is an extension without its first dot, such as "sym" or "json.zst".
///
/// The outputs keep the inputs' layout, unless `SYMARC_SETTING_LAYOUT` gives a store's. One that is
/// current is not made again. The first bad input stops the work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_convert_all(
    from: *const c_char,
    folder: *const c_char,
    format: *const c_char,
    options: Option<&symarc_options>,
) -> symarc_status {
    // SAFETY: by the header's rules, all three are C strings.
    guarded(|| unsafe {
        fill_folder(from, folder, format, options, |job, to, output| job.convert(to, output))
    })
}

/// The same, but a folder stands for the binaries under it, each with its debug file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_extract_all(
    from: *const c_char,
    folder: *const c_char,
    format: *const c_char,
    options: Option<&symarc_options>,
) -> symarc_status {
    // SAFETY: by the header's rules, all three are C strings.
    guarded(|| unsafe {
        fill_folder(from, folder, format, options, |job, to, output| job.extract(to, output))
    })
}

/// Each pointer must be null, or a C string.
unsafe fn fill_folder<T>(
    from: *const c_char,
    folder: *const c_char,
    format: *const c_char,
    options: Option<&symarc_options>,
    write: impl FnOnce(&Job, &Path, &Output) -> std::result::Result<T, symarc::Error>,
) -> Result {
    // SAFETY: as the caller promises.
    let (from, folder, format) =
        unsafe { (path(from, "from")?, path(folder, "folder")?, bytes(format, "format")?) };
    let output = Output::from_extension(&String::from_utf8_lossy(format))
        .ok_or_else(|| bad_argument(format!("`format` must be {}", Output::EXTENSIONS)))?;
    write(&symarc_options::job(options, from), folder, &symarc_options::output(options, output))?;
    Ok(())
}
