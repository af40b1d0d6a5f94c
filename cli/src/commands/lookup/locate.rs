//! `--locate`: each address as a build id and a file offset, for another machine to name.

use std::io::{self, Write};

use serde_json::json;
use symarc::Location;

use super::answer::reason_and_error;
use super::speller::Form;
use super::target::{Batch, Process};
use crate::json;

/// Prints a line for each address, and says whether any of them was located.
pub(super) fn print(
    process: &Process,
    batch: Batch<'_>,
    form: Form,
    out: &mut dyn Write,
) -> io::Result<bool> {
    let mut is_any_found = false;
    for &address in batch.addresses {
        let located = address.map(|address| process.locate(address, batch.kind));
        let location = located.as_ref().and_then(|located| located.as_ref().ok());
        let module = location.map(Location::module);
        let build_id = location.and_then(Location::build_id);
        let file_offset = location.and_then(Location::file_offset);
        is_any_found |= build_id.is_some() && file_offset.is_some();

        match (form, build_id, file_offset) {
            (Form::Text, Some(id), Some(offset)) => writeln!(out, "buildid:{id} {offset:#x}")?,
            (Form::Text, ..) => writeln!(out, "?? ??")?,
            (Form::Json, ..) => {
                let (reason, error) = match &located {
                    Some(Ok(_)) => (None, None),
                    Some(Err(_)) | None => {
                        let (reason, error) =
                            reason_and_error(located.clone().and_then(Result::err));
                        (Some(reason), error)
                    }
                };
                let path = module.map(|module| module.path().as_os_str().as_encoded_bytes());
                let line = json!({
                    "address": address.map(json::address),
                    "module": path.map(json::text),
                    "build_id": build_id.map(|id| json::text(id)),
                    "file_offset": file_offset.map(json::address),
                    "reason": reason,
                    "error": error,
                });
                json::print(out, &line)?;
            }
        }
    }
    Ok(is_any_found)
}
