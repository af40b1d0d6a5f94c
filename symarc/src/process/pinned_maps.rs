use super::module::{Binaries, MapsOrigin, ModuleList};
use super::proc::LiveProcess;
use crate::{Error, Loader};

/// The text of a running process's `/proc/PID/maps`, and a line with each module's build id.
///
/// Save it for [`Symbolizer::set_maps`](crate::Symbolizer::set_maps). A binary that is rebuilt or removed
/// meanwhile is then looked for by its build id, as [`Loader::index_by_build_id`] does.
///
/// ```
/// let maps = symarc::maps_with_build_ids(std::process::id())?;
/// symarc::Symbolizer::new(symarc::Loader::new()).set_maps("saved", &maps[..])?;
/// # Ok::<(), symarc::Error>(())
/// ```
pub fn maps_with_build_ids(pid: u32) -> Result<Vec<u8>, Error> {
    let (process, binaries) = (LiveProcess::new(pid), Binaries::new(Loader::new()));
    let mut text = process.maps_text()?;
    let modules = ModuleList::listed(&process.mappings_in(&text[..])?, MapsOrigin::Live { pid });
    text.extend(
        modules.iter().filter_map(|module| module.pin(&binaries)).flat_map(String::into_bytes),
    );
    Ok(text)
}
