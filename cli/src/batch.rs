//! What the commands that take many inputs share: their flags, and the count of bad inputs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use symarc::{ErrorKind, Job, Loader, Position, Source, StoreLayout};

use crate::failure::{self, Failure, Outcome};
use crate::input::{self, Reading, Salvage, Threads};
use crate::{output, terminal};

#[derive(clap::Args)]
pub(crate) struct BadInputs {
    /// Name each bad input, do the rest, and then exit with 1
    #[arg(long, help_heading = "Bad inputs")]
    pub(crate) keep_going: bool,
    #[command(flatten)]
    pub(crate) salvage: Salvage,
}

#[derive(clap::Args)]
pub(crate) struct OutFolder {
    /// Write a file for each input under this folder. What is current there is not made again
    #[arg(long, value_name = "DIR")]
    pub(crate) out_dir: Option<PathBuf>,
    /// Make that folder a symbol store [default: the inputs' own layout]
    #[arg(long, requires = "out_dir")]
    layout: Option<Layout>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Layout {
    /// NAME/DEBUG_ID/NAME.EXT
    Breakpad,
    /// .build-id/ab/cdef….EXT
    BuildId,
}

impl OutFolder {
    /// Runs `write` with the batch's job, which then has this layout.
    pub(crate) fn fill<T>(
        &self,
        mut batch: Batch,
        write: impl FnOnce(&Job) -> Result<T, symarc::Error>,
    ) -> Outcome {
        batch.job = match self.layout {
            Some(Layout::Breakpad) => batch.job.layout(StoreLayout::Breakpad),
            Some(Layout::BuildId) => batch.job.layout(StoreLayout::BuildId),
            None => batch.job,
        };
        write(&batch.job).map_err(|error| batch.stopped_by(error))?;
        batch.finish()
    }
}

/// Each input of `--out-dir` needs a name, and may be read twice.
pub(crate) fn refuse_standard_input(inputs: &[PathBuf]) -> Outcome {
    if inputs.iter().any(|path| input::is_standard_stream(path)) {
        return Err(Failure::Usage(
            "standard input has no name to keep under --out-dir".to_owned(),
        ));
    }
    Ok(())
}

/// One run of a command over its inputs.
pub(crate) struct Batch {
    pub(crate) job: Job,
    /// Whether a folder was named, or several files. One file alone gets a shorter report.
    pub(crate) is_many: bool,
    tally: Arc<Tally>,
}

#[derive(Default)]
struct Tally {
    bad: AtomicUsize,
    all: AtomicUsize,
    suggests_salvage: bool,
}

impl BadInputs {
    /// For inputs of which nothing can be salvaged.
    pub(crate) fn of_binaries(keep_going: bool) -> Self {
        Self { keep_going, salvage: Salvage { salvage: false } }
    }

    pub(crate) fn batch(
        &self,
        paths: &[PathBuf],
        loader: Loader,
        threads: &Threads,
    ) -> Outcome<Batch> {
        for path in paths {
            input::build_id(path)?;
        }
        if paths.iter().filter(|path| input::is_standard_stream(path)).count() > 1 {
            return Err(Failure::Usage("standard input can be read only once".to_owned()));
        }
        let is_many = is_many(paths);
        let suggests_salvage = is_many && !self.salvage.salvage;
        let tally = Arc::new(Tally { suggests_salvage, ..Tally::default() });

        let (finder, counting) = (loader.clone(), tally.clone());
        let mut job = Job::new(self.salvage.apply_to(loader), paths)
            .threads(threads.count())
            .open_with(move |path| input::open_with(path, &finder))
            .on_progress(move |done, all| {
                counting.all.store(all, Ordering::Relaxed);
                terminal::count_progress("inputs", done, all);
            });
        if self.keep_going {
            let counting = tally.clone();
            job = job.keep_going(move |error| counting.report(error));
        }
        Ok(Batch { job, is_many, tally })
    }
}

pub(crate) fn is_many(paths: &[PathBuf]) -> bool {
    paths.len() > 1 || paths.iter().any(|path| path.is_dir())
}

impl Batch {
    /// Reports on each input. `work` gets the code object that `reading` picks, if that is given.
    pub(crate) fn for_each<T: Send>(
        &self,
        reading: Option<&Reading>,
        work: impl Fn(&Loader, Source) -> Result<T, symarc::Error> + Sync,
        out: &mut dyn Write,
        mut print: impl FnMut(&Path, Result<T, symarc::Error>, &mut dyn Write) -> Outcome,
    ) -> Outcome {
        // The outer result is about the flags, and stops the command. The inner is about the input.
        let work = |loader: &Loader, source: Source| -> Outcome<Result<T, symarc::Error>> {
            let Some(reading) = reading else { return Ok(work(loader, source)) };
            if !self.is_many {
                reading.refuse_idle_flags(&source)?;
            }
            Ok(reading.code_object(source).and_then(|source| work(loader, source)))
        };
        self.job.for_each(
            |loader, source| Ok(work(loader, source)),
            |path, opened| {
                terminal::make_room_for_output();
                match opened {
                    Ok(outcome) => print(path, outcome?, out)?,
                    Err(error) => print(path, Err(error), out)?,
                }
                Ok(out.flush()?)
            },
        )
    }

    /// Names a bad input, and counts it.
    pub(crate) fn report(&self, error: &symarc::Error) {
        self.tally.report(error);
    }

    /// Counts a bad input of which enough has been said.
    pub(crate) fn count_bad(&self) {
        self.tally.bad.fetch_add(1, Ordering::Relaxed);
    }

    /// The failure for an error that has stopped the job.
    pub(crate) fn stopped_by(&self, error: symarc::Error) -> Failure {
        match output::of_standard_output(error.clone()) {
            Failure::Failed(_) => Failure::Failed(self.tally.describe(&error)),
            other => other,
        }
    }

    /// A failure if any input was bad.
    pub(crate) fn finish(self) -> Outcome {
        let [bad, all] =
            [&self.tally.bad, &self.tally.all].map(|count| count.load(Ordering::Relaxed));
        match bad {
            0 => Ok(()),
            _ if all == 1 => Err(Failure::No),
            1 => Err(Failure::Failed(format!("1 of {all} inputs is bad"))),
            _ => Err(Failure::Failed(format!("{bad} of {all} inputs are bad"))),
        }
    }
}

impl Tally {
    fn report(&self, error: &symarc::Error) {
        self.bad.fetch_add(1, Ordering::Relaxed);
        terminal::say("error", self.describe(error));
    }

    fn describe(&self, error: &symarc::Error) -> String {
        let is_cut_archive = error.kind() == ErrorKind::Truncated
            && matches!(error.position(), Some(Position::Text { .. }));
        if is_cut_archive && self.suggests_salvage {
            return format!("{error} (--salvage takes what is whole)");
        }
        failure::with_advice(error)
    }
}
