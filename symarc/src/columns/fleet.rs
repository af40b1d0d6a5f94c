//! Names a fleet's samples, each of which is a build id and an offset in that binary's file.

use std::collections::BTreeMap;

use symarc_formats::ErrorKind;

use super::frames::{BATCH_SIZE, FrameColumns, FrameRows, KnownTexts, as_position};
use crate::error::{Error, InFile, Result};
use crate::{AddressKind, Answer, Loader, Reason, Resolver, Stop, Warning, WarningKind};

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

        let mut rows = FrameRows::with_reasons();
        for (build_id, samples) in by_build {
            Stop::check()?;
            let reason = match self.resolver_for_offsets(build_id) {
                Ok(Some(resolver)) => {
                    self.add_samples(&resolver, &samples, kind, &mut rows)?;
                    continue;
                }
                Ok(None) => Reason::NoModule,
                Err(error) => self.give_up_on(error)?,
            };
            samples.iter().for_each(|sample| rows.add_reason(sample.position, &reason));
        }
        rows.sort(count);
        rows.finish()
    }

    fn resolver_for_offsets(&self, build_id: &[u8]) -> Result<Option<Resolver>> {
        if build_id.is_empty() {
            return Ok(None);
        }
        let resolver = self.lazy_index_by_build_id(build_id)?;
        resolver.require_segments()?;
        // Where the whole index is to be saved, reading windows first would only add to the work. A
        // failure shows again in each answer that it costs.
        _ = resolver.save();
        Ok(Some(resolver))
    }

    fn add_samples(
        &self,
        resolver: &Resolver,
        samples: &[Sample],
        kind: AddressKind,
        rows: &mut FrameRows,
    ) -> Result<()> {
        for batch in samples.chunks(BATCH_SIZE) {
            Stop::check()?;
            let (mut addresses, mut positions) = (Vec::new(), Vec::new());
            for &Sample { position, file_offset } in batch {
                let loaded = resolver.address_at_offset(file_offset);
                match loaded.and_then(|at| kind.binary_address(at, 0, resolver.binary())) {
                    Some(address) => {
                        addresses.push(address);
                        positions.push(position);
                    }
                    None => rows.add_reason(position, &Reason::NoSymbol),
                }
            }
            add_answers(&resolver.lookup_all(&addresses), &positions, rows)?;
        }
        resolver.error().map_or(Ok(()), |error| self.give_up_on(error.clone()).map(drop))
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

fn add_answers(answers: &[Answer], positions: &[u32], rows: &mut FrameRows) -> Result<()> {
    let mut known = KnownTexts::default();
    for (answer, &position) in answers.iter().zip(positions) {
        match answer.reason() {
            Some(Reason::Unreadable(error)) if error.may_pass() => {
                return Err(Error::clone(&error));
            }
            Some(reason) => rows.add_reason(position, &reason),
            None => rows.add_frames(position, answer.frames(), &mut known),
        }
    }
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
