//! Works through many inputs at once, such as the files that the ranks of a cluster run leave.
//!
//! An **input** is a file that was named, or an archive under a folder that was named. Each input
//! gets two steps. The **work** on it, which includes reading it, runs on any thread. Its result is
//! then **taken** on the caller's thread, in the order of the inputs, so that what is printed or
//! written does not depend on the threads.
//!
//! | file | its job |
//! |---|---|
//! | `inputs`, `walk` | Turn the named paths into inputs |
//! | `ordered` | Runs the work on all cores, and keeps the order |
//! | `binaries` | Pairs the binaries among them with their debug files |
//! | `layout`, `store` | Give each input its own output under a folder: by its path, or by its module's id |
//! | `current` | Tells the outputs that need not be made again |
//! | `convert`, `merge`, `report` | Those three jobs; `crate::export` has a fourth |
//! | `repeats`, `summary`, `unmatched` | Gather what is said once for all the inputs |

mod binaries;
mod convert;
mod current;
mod input;
mod inputs;
mod layout;
mod merge;
pub(crate) mod ordered;
mod repeats;
#[cfg(feature = "causal")]
mod report;
mod store;
mod summary;
mod unmatched;
mod walk;

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use symarc_formats::ErrorKind;
use symarc_model::Document;

use crate::error::{Error, Result};
use crate::{Loader, Source, Stop, StoreLayout, Warning};
use input::{Indexes, Input, Search};
#[cfg(feature = "export")]
pub(crate) use layout::without_compression;
pub(crate) use layout::{has_symbols_extension, without_extensions};
pub(crate) use repeats::Repeats;
#[cfg(feature = "export")]
pub(crate) use report::load_profile;
use summary::Summary;
use unmatched::UnmatchedFilters;

type Open = dyn Fn(&Path) -> Result<Source> + Send + Sync;
type OnFailure = dyn Fn(&Error) + Send + Sync;
type OnProgress = dyn Fn(usize, usize) + Send + Sync;

/// Converts, merges, exports or reads many files, on all cores.
///
/// A folder stands for the archives and other tools' symbol files under it, told by content, and
/// taken in order of name with `rank-2` before `rank-10`. A file whose content tells nothing, such as
/// an empty one or a list of names, counts if it has a symbol file's extension. Hidden files and
/// folders are passed over, except `.build-id` and a store's modules. Links are followed, and a file that
/// several lead to counts once. A `.coz` file counts unless an archive of its stem lies beside it. A folder
/// that holds no input is a bad input.
///
/// Results, warnings and failures come in the order of the inputs, on the caller's thread. What the
/// outputs drop is said once, at the end. Only about
/// one input per thread is in memory at a time. Its loader says [what an output may replace](Loader::force).
///
/// ```no_run
/// use symarc::{Format, Job, Loader, Output};
///
/// let loader = Loader::new().salvage(true).on_warning(|warning| eprintln!("{warning}"));
/// let job = Job::new(loader, ["run"]).keep_going(|error| eprintln!("left out: {error}"));
/// job.merge_into("all.bincode", &Output::new(Format::Bincode))?;
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone)]
pub struct Job {
    pub(crate) loader: Loader,
    paths: Vec<PathBuf>,
    threads: usize,
    /// See [`ordered::map`].
    lead: usize,
    is_symbols_only: bool,
    layout: Option<StoreLayout>,
    open: Arc<Open>,
    on_failure: Option<Arc<OnFailure>>,
    on_progress: Option<Arc<OnProgress>>,
}

impl Job {
    /// A job on these files and folders, which `loader` reads. Nothing is opened yet.
    pub fn new(loader: Loader, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self {
            loader,
            paths: paths.into_iter().map(|path| path.as_ref().to_owned()).collect(),
            threads: 0,
            lead: ordered::SHORT_LEAD,
            is_symbols_only: false,
            layout: None,
            open: Arc::new(|path| Source::open(path)),
            on_failure: None,
            on_progress: None,
        }
    }

    /// How many inputs are read at once. The default, 0, is one for each core.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether [`convert`](Self::convert) and [`merge`](Self::merge) take only the symbols of a causal
    /// profile, as [`Loader::table`] does.
    #[must_use]
    pub fn symbols_only(self, symbols_only: bool) -> Self {
        Self { is_symbols_only: symbols_only, ..self }
    }

    /// Makes the folder of [`convert`](Self::convert) and [`extract`](Self::extract) a symbol store, in
    /// which a module's file is found by its id. The default is to keep the inputs' own layout.
    #[must_use]
    pub fn layout(self, layout: StoreLayout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Opens each input by this function, in place of [`Source::open`].
    #[must_use]
    pub fn open_with(
        self,
        open: impl Fn(&Path) -> Result<Source, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { open: Arc::new(open), ..self }
    }

    /// Gives the error of each bad input to `receive`, and goes on without that input. The default is
    /// to stop at the first. It is still an error if every input is bad.
    #[must_use]
    pub fn keep_going(self, receive: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { on_failure: Some(Arc::new(receive)), ..self }
    }

    /// Receives how many inputs are done, and how many there are. With several inputs it takes the
    /// place of [`Loader::on_progress`].
    #[must_use]
    pub fn on_progress(self, receive: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(receive)), ..self }
    }

    /// Runs `work` on each input, on any thread, and gives each input's path and result to `take`.
    /// Here a folder also stands for its indexes. Only an error of `take` stops the job.
    ///
    /// `work` should use the loader that it is given, whose warnings are kept in order.
    ///
    /// ```no_run
    /// use symarc::{Job, Loader};
    ///
    /// Job::new(Loader::new(), ["run"]).for_each(
    ///     |loader, source| Ok(loader.table(source)?.symbols.len()),
    ///     |path, count| Ok::<_, symarc::Error>(println!("{}: {}", path.display(), count?)),
    /// )?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn for_each<T: Send, E>(
        &self,
        work: impl Fn(&Loader, Source) -> Result<T, Error> + Sync,
        mut take: impl FnMut(&Path, Result<T, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        let inputs = self.inputs(&Search { indexes: Indexes::All, ..Search::default() });
        let work = |loader: &Loader, input: &Input| work(loader, self.open(input)?);
        self.run(&inputs, work, |input, result| take(&input.path, result))
    }

    /// Loads each input with `load`, and gives the good ones to `take`.
    pub(crate) fn for_each_document<E: From<Error>>(
        &self,
        load: impl Fn(&Loader, Source) -> Result<Document> + Sync,
        mut take: impl FnMut(&Path, Document) -> Result<(), E>,
    ) -> Result<(), E> {
        let inputs = self.inputs(&Search::default());
        let work = |loader: &Loader, input: &Input| load(loader, self.open(input)?);
        self.run_on_good(&inputs, work, |input, document| take(&input.path, document))
    }

    /// Like [`run`](Self::run), but an input whose work fails goes to [`fail`](Self::fail).
    fn run_on_good<I: Sync, T: Send, E: From<Error>>(
        &self,
        inputs: &[I],
        work: impl Fn(&Loader, &I) -> Result<T> + Sync,
        mut take: impl FnMut(&I, T) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut has_good_input = false;
        self.run(inputs, work, |input, result| match result {
            Ok(value) => {
                has_good_input = true;
                take(input, value)
            }
            Err(error) => Ok(self.fail(error)?),
        })?;
        if has_good_input { Ok(()) } else { Err(no_good_input().into()) }
    }

    /// Runs both steps on each input, and passes on the warnings and the progress.
    fn run<I: Sync, T: Send, E>(
        &self,
        inputs: &[I],
        work: impl Fn(&Loader, &I) -> Result<T> + Sync,
        mut take: impl FnMut(&I, Result<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        if let [only] = inputs {
            take(only, work(&self.loader, only))?;
            self.report_progress(1, 1);
            return Ok(());
        }
        let work_quietly = |input: &I| {
            let (sender, warnings) = mpsc::channel::<Warning>();
            let keep = move |warning: &Warning| _ = sender.send(warning.clone());
            let loader = self.loader.clone().on_warning(keep).on_progress(|_, _, _| {});
            (work(&loader, input), Vec::from_iter(warnings.try_iter()))
        };
        let (mut done, mut unmatched) = (0, UnmatchedFilters::default());
        let mut summary = Summary::default();
        self.report_progress(done, inputs.len());
        let outcome = ordered::map(
            inputs,
            self.threads,
            self.lead,
            work_quietly,
            |input, (result, warnings)| {
                let (of_filters, mut others): (Vec<_>, Vec<_>) =
                    warnings.into_iter().partition(Warning::is_of_unmatched_filter);
                if result.is_ok() {
                    unmatched.add(of_filters);
                    summary.take_from(&mut others);
                }
                others.iter().for_each(|warning| self.loader.warn(warning));
                take(input, result)?;
                done += 1;
                self.report_progress(done, inputs.len());
                Ok(())
            },
        );
        // A job that stops has still written some outputs.
        summary.into_warnings().for_each(|warning| self.loader.warn(&warning));
        outcome?;
        unmatched.into_warnings().iter().for_each(|warning| self.loader.warn(warning));
        Ok(())
    }

    /// What `look` finds out about each item, on all threads.
    fn survey<I: Sync, T: Send>(&self, items: &[I], look: impl Fn(&I) -> T + Sync) -> Vec<T> {
        let mut found = Vec::with_capacity(items.len());
        let Ok(()) = ordered::map(items, self.threads, ordered::LONG_LEAD, look, |_, each| {
            found.push(each);
            Ok::<(), Infallible>(())
        });
        found
    }

    fn open(&self, input: &Input) -> Result<Source> {
        Stop::check()?;
        match &input.fault {
            Some(fault) => Err(fault.clone()),
            None => (self.open)(&input.path),
        }
    }

    /// Reports a bad input if the job keeps going, and otherwise gives the error back.
    fn fail(&self, error: Error) -> Result<()> {
        Stop::check()?;
        let Some(receive) = &self.on_failure else { return Err(error) };
        receive(&error);
        Ok(())
    }

    fn report_progress(&self, done: usize, total: usize) {
        if let Some(receive) = &self.on_progress {
            receive(done, total);
        }
    }
}

fn no_good_input() -> Error {
    Error::new(ErrorKind::Unrecognized, "there is no good input, so nothing is written")
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("loader", &self.loader)
            .field("paths", &self.paths)
            .finish_non_exhaustive()
    }
}
