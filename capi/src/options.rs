use std::collections::HashMap;
use std::ffi::{CString, OsStr, c_char, c_void};
use std::mem::{self, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use symarc::{
    Cache, Convention, ExtractOptions, FilterMode, Job, Loader, Output, Scope, ScopeFilter, Source,
    StoreLayout, WriteOptions,
};

use crate::pointers::{bytes, hand_over, path, release, required};
use crate::status::{Result, bad_argument, guarded, symarc_status};

/// How sources are read and archives written. Null stands for the defaults. Until it is freed, it keeps
/// up to 64 MiB of what was read of binaries, so that opening one again is quick.
#[derive(Default)]
pub struct symarc_options {
    loader: Loader,
    extract: ExtractOptions,
    /// Each mode's expressions so far, and the filter that finds any one of them.
    filters: HashMap<FilterMode, (Vec<Vec<u8>>, ScopeFilter)>,
    gpu: Option<String>,
    layout: Option<StoreLayout>,
    threads: usize,
    flags: u32,
}

/// Flag: keep binaries' indexes in the user's cache folder, or in the one that is set.
pub const SYMARC_USE_CACHE: u32 = 1;
/// Flag: give the answers of rocprofiler-systems, and write JSON and XML in class version 0.
pub const SYMARC_ROCPROF: u32 = 2;
/// Flag: read no line rows.
pub const SYMARC_NO_LINES: u32 = 4;
/// Flag: read no inlined functions.
pub const SYMARC_NO_INLINES: u32 = 8;
/// Flag: open index files without verifying their checksums.
pub const SYMARC_NO_VERIFY: u32 = 16;
/// Flag: write JSON and XML without indentation.
pub const SYMARC_COMPACT: u32 = 32;
/// Flag: do not map indexes. That is the default, and overrides `SYMARC_MMAP`.
pub const SYMARC_NO_MMAP: u32 = 64;
/// Flag: as the last place for debug files, ask the servers that `$DEBUGINFOD_URLS` names.
pub const SYMARC_DEBUGINFOD: u32 = 128;
/// Flag: let `symarc_convert` replace a file even if that loses data, or if the file is read-only.
pub const SYMARC_FORCE: u32 = 256;
/// Flag: map index files and the cache's entries, so that many processes share one copy. A mapped
/// file that is rewritten in place, as `cp` does, gives garbage or `SIGBUS`.
pub const SYMARC_MMAP: u32 = 1024;
/// 512 is no flag, so that a setting is never taken for flags.
const ALL_FLAGS: u32 = 511 | 1024;

/// Setting: the cache's folder. It implies `SYMARC_USE_CACHE`.
pub const SYMARC_SETTING_CACHE_DIR: u32 = 1001;
/// Setting: the file to take debug information from.
pub const SYMARC_SETTING_DEBUG_FILE: u32 = 1002;
/// Setting, may repeat: a folder to look for debug files in.
pub const SYMARC_SETTING_DEBUG_DIR: u32 = 1003;
/// Setting: the target whose embedded GPU code is opened, converted or extracted.
pub const SYMARC_SETTING_GPU: u32 = 1004;
/// Setting, may repeat: a binary's path must match one of these regexes.
pub const SYMARC_SETTING_BINARY_SCOPE: u32 = 1005;
/// Setting, may repeat: a binary's path must match none of these regexes.
pub const SYMARC_SETTING_BINARY_EXCLUDE: u32 = 1006;
/// Setting: the most threads that read at once, in decimal. With "1", symarc starts none, except one
/// for a call that fills a folder.
pub const SYMARC_SETTING_THREADS: u32 = 1007;
/// Setting, may repeat: "FROM=TO" replaces the folder FROM with TO at the start of source paths.
pub const SYMARC_SETTING_REMAP: u32 = 1008;
/// Setting: the folder under which lie the files of saved maps, of perf's records and of `file://` URIs.
pub const SYMARC_SETTING_SYSROOT: u32 = 1009;
/// Setting: the base, in hex, that a symbol file's relative addresses count from.
pub const SYMARC_SETTING_BASE_ADDRESS: u32 = 1010;
/// Setting: makes the folder of `symarc_convert_all` and `symarc_extract_all` a symbol store. It is
/// "breakpad" for NAME/DEBUG_ID/NAME.EXT, or "build-id" for .build-id/ab/cdef.EXT.
pub const SYMARC_SETTING_LAYOUT: u32 = 1011;

/// Receives a warning, on the thread that is opening a file. `message` is valid during the call. It
/// must not call symarc, throw or `longjmp`.
pub type symarc_warning_handler =
    Option<unsafe extern "C" fn(message: *const c_char, context: *mut c_void)>;

impl symarc_options {
    pub(crate) fn loader(options: Option<&Self>) -> Loader {
        let Some(Self { loader, extract, filters, flags, .. }) = options else {
            return Loader::new();
        };
        let convention = convention(*flags);
        let extract = extract.clone().convention(convention);
        let extract =
            extract.lines(flags & SYMARC_NO_LINES == 0).inlines(flags & SYMARC_NO_INLINES == 0);
        loader
            .clone()
            .extract_options(extract)
            .filters(filters.values().map(|(_, filter)| filter.clone()).collect(), convention)
            .verify(flags & SYMARC_NO_VERIFY == 0)
            .debuginfod(flags & SYMARC_DEBUGINFOD != 0)
            .force(flags & SYMARC_FORCE != 0)
    }

    pub(crate) fn job(options: Option<&Self>, input: &Path) -> Job {
        let job = Job::new(Self::loader(options), [input]);
        let Some(options) = options else { return job };
        let job = options.layout.into_iter().fold(job.threads(options.threads), Job::layout);
        match options.gpu.clone() {
            Some(target) => job.open_with(move |path| Source::open(path)?.code_object(&target)),
            None => job,
        }
    }

    pub(crate) fn output(options: Option<&Self>, output: Output) -> Output {
        let flags = options.map_or(0, |options| options.flags);
        let style = WriteOptions::default().compact(flags & SYMARC_COMPACT != 0);
        output.write_options(style).prepared_for(convention(flags), None)
    }

    fn add_alternative(&mut self, mode: FilterMode, expression: &[u8]) -> Result {
        let earlier = self.filters.get(&mode).map_or(&[][..], |(earlier, _)| earlier);
        let expressions = [earlier, &[expression.to_vec()]].concat();
        let filter =
            ScopeFilter::any_of(mode, Scope::BINARY, &expressions).map_err(bad_argument)?;
        self.filters.insert(mode, (expressions, filter));
        Ok(())
    }

    pub(crate) fn pick(options: Option<&Self>, source: Source) -> Result<Source> {
        match options.and_then(|options| options.gpu.as_ref()) {
            Some(target) => Ok(source.code_object(target)?),
            None => Ok(source),
        }
    }
}

fn convention(flags: u32) -> Convention {
    if flags & SYMARC_ROCPROF != 0 { Convention::Rocprof } else { Convention::Symarc }
}

/// Makes options from `SYMARC_USE_CACHE` and the other flags, joined by `|`.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_options_new(
    flags: u32,
    out: Option<&mut MaybeUninit<*mut symarc_options>>,
) -> symarc_status {
    let make = || {
        if flags & !ALL_FLAGS != 0 {
            return Err(bad_argument(format_args!("unknown flags in {flags:#x}")));
        }
        // This is set once, because setting it parts a loader from the indexes that it shares.
        let mut loader =
            Loader::new().map_indexes(flags & (SYMARC_MMAP | SYMARC_NO_MMAP) == SYMARC_MMAP);
        if flags & SYMARC_USE_CACHE != 0
            && let Ok(cache) = Cache::for_user()
        {
            loader = loader.cache(cache);
        }
        Ok(symarc_options { loader, flags, ..symarc_options::default() })
    };
    guarded(|| hand_over(out, make))
}

/// Gives `SYMARC_SETTING_CACHE_DIR` or another setting its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_options_set(
    options: Option<&mut symarc_options>,
    setting: u32,
    value: *const c_char,
) -> symarc_status {
    guarded(|| {
        let options = required(options, "options")?;
        // SAFETY: by the header's rules, `value` is a C string.
        let (text, path) = unsafe { (bytes(value, "value")?, path(value, "value")?) };

        match setting {
            SYMARC_SETTING_CACHE_DIR => {
                options.loader = mem::take(&mut options.loader).cache(Cache::at(path))
            }
            SYMARC_SETTING_DEBUG_FILE => {
                options.extract = mem::take(&mut options.extract).debug_file(path)
            }
            SYMARC_SETTING_DEBUG_DIR => {
                options.extract = mem::take(&mut options.extract).debug_dir(path)
            }
            SYMARC_SETTING_GPU => options.gpu = Some(String::from_utf8_lossy(text).into_owned()),
            SYMARC_SETTING_BINARY_SCOPE => options.add_alternative(FilterMode::Include, text)?,
            SYMARC_SETTING_BINARY_EXCLUDE => options.add_alternative(FilterMode::Exclude, text)?,
            SYMARC_SETTING_SYSROOT => options.loader = mem::take(&mut options.loader).sysroot(path),
            SYMARC_SETTING_BASE_ADDRESS => {
                let digits = String::from_utf8_lossy(text.strip_prefix(b"0x").unwrap_or(text));
                let base = u64::from_str_radix(&digits, 16)
                    .map_err(|_| bad_argument("expected an address of up to 64 bits in hex"))?;
                options.loader = mem::take(&mut options.loader).base_address(base)
            }
            SYMARC_SETTING_LAYOUT => {
                options.layout = Some(match text {
                    b"breakpad" => StoreLayout::Breakpad,
                    b"build-id" => StoreLayout::BuildId,
                    _ => return Err(bad_argument("expected the layout `breakpad` or `build-id`")),
                })
            }
            SYMARC_SETTING_THREADS => {
                let count = String::from_utf8_lossy(text).parse::<u8>();
                let count =
                    count.map_err(|_| bad_argument("expected a number of threads, up to 255"))?;
                options.threads = count.into();
                options.extract = mem::take(&mut options.extract).threads(count.into())
            }
            SYMARC_SETTING_REMAP => {
                let at = text
                    .iter()
                    .position(|&byte| byte == b'=')
                    .ok_or_else(|| bad_argument("expected FROM=TO"))?;
                let (from, to) =
                    (OsStr::from_bytes(&text[..at]), OsStr::from_bytes(&text[at + 1..]));
                options.extract = mem::take(&mut options.extract).remap(from, to)
            }
            _ => return Err(bad_argument(format_args!("unknown setting {setting}"))),
        }
        Ok(())
    })
}

/// Sends warnings, such as that of missing debug information, to `handler`; by default they are
/// dropped. `context` must stay valid, for any thread, while anything made with these options lives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_options_on_warning(
    options: Option<&mut symarc_options>,
    handler: symarc_warning_handler,
    context: *mut c_void,
) -> symarc_status {
    guarded(|| {
        let (options, handler) = (required(options, "options")?, required(handler, "handler")?);
        let context = context.expose_provenance();
        options.loader = mem::take(&mut options.loader).on_warning(move |warning| {
            let message = CString::new(warning.to_string()).unwrap_or_default();
            // SAFETY: the caller promises that `handler` takes `context` on any thread.
            unsafe { handler(message.as_ptr(), std::ptr::with_exposed_provenance_mut(context)) }
        });
        Ok(())
    })
}

/// Frees options. What was made with them is not affected.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_options_free(options: Option<Box<symarc_options>>) {
    release(options);
}
