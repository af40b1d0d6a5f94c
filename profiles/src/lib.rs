//! From a saved profile to names: perf.data, pprof, rocprofv3's PC samples, and logs.
//!
//! | to | start at |
//! |---|---|
//! | name a profile | [`symbolize`] |
//! | write it as pprof or folded stacks, or find its hotspots | [`Profile`] |
//! | name the frames in a log | [`symbolize_log`] |
//! | say where the binaries are, follow the work or stop it | [`Options`] |
//! | learn what could not be named, and why | [`Summary`] |
//!
//! ```no_run
//! use symarc_profiles::{Input, Options, symbolize};
//!
//! let profile = symbolize(Input::open("perf.data")?, &Options::new(symarc::Loader::new()))?;
//! profile.write_folded(&profile.events()[0], std::io::stdout().lock())?;
//! for gap in &profile.summary().gaps {
//!     eprintln!("{}: {} samples: {}", gap.binary, gap.count, gap.cause);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `input` tells what a file is. `perf`, `pprof` and `rocprof` each read one kind into a draft of a
// `profile`, whose distinct addresses `naming` then looks up. `log` rewrites text as it passes.
mod binary_names;
mod error;
mod format;
mod input;
mod log;
mod naming;
mod options;
mod perf;
mod pprof;
mod profile;
mod rocprof;
mod signature;
mod summary;

pub use binary_names::KERNEL;
pub use error::Error;
pub use format::Format;
pub use input::{Input, InputKind};
pub use log::{filter_markup, symbolize_log};
pub use options::{Options, Progress};
pub use profile::{Event, Frame, Hotspot, Label, Profile, Sample};
pub use summary::{Gap, Lack, Summary, Supply};

/// Reads a profile, and names its frames. A pprof input is held whole. For the others, the memory that
/// this takes follows the distinct stacks, and not the input's size.
///
/// A binary that cannot be had is no error: its samples stay, and the [summary](Profile::summary)
/// counts them.
pub fn symbolize(input: Input, options: &Options) -> Result<Profile, Error> {
    let name = input.name.clone();
    let draft = match input.kind() {
        InputKind::Perf => perf::read(input, options),
        InputKind::Pprof => pprof::read(input, options),
        InputKind::Rocprofv3 => rocprof::read(input, options),
        InputKind::Log => {
            let message = "it is neither perf.data, pprof nor rocprofv3's JSON";
            Err(Error::new(symarc::ErrorKind::Unrecognized, message))
        }
    };
    Ok(draft.map_err(|error| error.in_file(&name))?.finish(&name))
}
