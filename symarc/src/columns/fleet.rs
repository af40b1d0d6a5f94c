//! Names a fleet's samples, each of which is a build id and an offset in that binary's file.

use std::collections::BTreeMap;

use symarc_formats::ErrorKind;

use super::frames::{BATCH_SIZE, FrameColumns, FrameColumnsBuilder, KnownTexts, Row, as_position};
use crate::error::{Error, InFile, Result};
use crate::{AddressKind, Loader, Reason, Resolver, Stop, Warning, WarningKind};

/// One sample of a binary.
struct Sample {
    position: u32,
    file_offset: u64,
}

impl Loader {
    /// The frames at pairs of build id and file offset, as [`Location`](crate::Location) gives them.
    ///
    /// One binary after another is found as by [`lazy_index_by_build_id`](Self::lazy_index_by_build_id)
    /// and [saved](Resolver::save) in the cache. If it cannot be had, its samples have the reason
    /// `unreadable`, and a warning says why. An empty build id has `no-module`. A shortage of memory or of
    /// descriptors is an error, so that a cluster tries again and does not record it as a reason.
    ///
    /// ```no_run
    /// use symarc::{AddressKind, Loader};
    ///
    /// let build_id = symarc::parse_build_id("93ac61ec5a8eb1396f9fbd350e3169a558528a40")?;
    /// let samples = [(&build_id[..], 0x98930)];
    /// let frames = Loader::new().debug_dir("store").lookup_columns(samples, AddressKind::Instruction)?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn lookup_columns<'a>(
        &self,
        samples: impl IntoIterator<Item = (&'a [u8], u64)>,
        kind: AddressKind,
    ) -> Result<FrameColumns, Error> {
        let (mut by_build, mut count) = (BTreeMap::<_, Vec<_>>::new(), 0);
        for (build_id, file_offset) in samples {
            let position = as_position(count)?;
            by_build.entry(build_id).or_default().push(Sample { position, file_offset });
            count += 1;
        }

        let mut columns = FrameColumnsBuilder::with_reasons();
        for (build_id, samples) in by_build {
            Stop::check()?;
            let resolver = match build_id {
                [] => Err(Reason::NoModule),
                _ => match self.resolver_for_offsets(build_id) {
                    Ok(resolver) => Ok(resolver),
                    Err(error) => Err(self.give_up_on(error)?),
                },
            };
            for batch in samples.chunks(BATCH_SIZE) {
                match &resolver {
                    Ok(resolver) => add_samples(resolver, batch, kind, &mut columns)?,
                    Err(reason) => {
                        let rows = batch.iter().map(|it| Row::of_reason(it.position, reason));
                        columns.add(&Vec::from_iter(rows), &mut KnownTexts::default());
                    }
                }
            }
            if let Some(error) = resolver.as_ref().ok().and_then(Resolver::error) {
                self.give_up_on(error.clone())?;
            }
        }
        columns.sort(count);
        columns.finish()
    }

    fn resolver_for_offsets(&self, build_id: &[u8]) -> Result<Resolver> {
        let resolver = self.lazy_index_by_build_id(build_id)?;
        resolver.require_segments()?;
        // Where the whole index is to be saved, reading windows first would only add to the work. A
        // failure shows again in each answer that it costs.
        _ = resolver.save();
        Ok(resolver)
    }

    /// The reason for the samples of a binary that has failed so.
    fn give_up_on(&self, error: Error) -> Result<Reason> {
        if error.may_pass() {
            return Err(error);
        }
        let path = error.path().unwrap_or("".as_ref());
        let cause = error.clone().without_path(path);
        self.warn(&Warning::new(WarningKind::UnreadableModule, path, cause));
        Ok(error.into())
    }
}

fn add_samples(
    resolver: &Resolver,
    samples: &[Sample],
    kind: AddressKind,
    columns: &mut FrameColumnsBuilder,
) -> Result<()> {
    Stop::check()?;
    let (mut addresses, mut positions, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for &Sample { position, file_offset } in samples {
        let loaded = resolver.address_at_offset(file_offset);
        match loaded.and_then(|at| kind.binary_address(at, 0, resolver.binary())) {
            Some(address) => {
                addresses.push(address);
                positions.push(position);
            }
            None => rows.push(Row::of_reason(position, &Reason::NoSymbol)),
        }
    }
    let answers = resolver.lookup_all(&addresses);
    for (answer, position) in answers.iter().zip(positions) {
        match answer.reason() {
            Some(Reason::Unreadable(error)) if error.may_pass() => {
                return Err(Error::clone(&error));
            }
            Some(reason) => rows.push(Row::of_reason(position, &reason)),
            None => rows.extend(Row::of_frames(position, answer.frames())),
        }
    }
    columns.add(&rows, &mut KnownTexts::default());
    Ok(())
}

impl Resolver {
    /// An error if it can turn no file offset into an address, as for a Breakpad file or an archive.
    pub fn require_segments(&self) -> Result<(), Error> {
        if !self.segments().is_empty() {
            return Ok(());
        }
        let message = "it does not say where the binary's file is loaded, which a file offset \
                       needs; the binary itself does, and so does an index of that";
        Err(Error::new(ErrorKind::Unsupported, message)).in_file(self.name())
    }
}
