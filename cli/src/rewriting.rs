//! The flags that `convert` and `merge` share: what is taken of each input, and how it is written.

use std::path::PathBuf;

use symarc::Loader;

use crate::batch::{BadInputs, Batch};
use crate::failure::Outcome;
use crate::filters::Filters;
use crate::input::{self, BaseAddress, Remaps, Threads};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Rewriting {
    /// Of a causal profile keep the symbols, with load addresses zeroed and no exact duplicates
    #[arg(long)]
    pub(crate) symbols_only: bool,
    #[command(flatten)]
    remaps: Remaps,
    #[command(flatten)]
    base: BaseAddress,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    bad_inputs: BadInputs,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) filters: Filters,
}

impl Rewriting {
    pub(crate) fn loader(&self) -> Outcome<Loader> {
        let options = self.remaps.options().threads(self.threads.count());
        let loader = input::loader().extract_options(options.convention(self.filters.convention()));
        let loader = self.output.force.apply_to(self.base.apply_to(loader));
        self.filters.apply_to(self.bad_inputs.salvage.apply_to(loader))
    }

    pub(crate) fn batch(&self, paths: &[PathBuf]) -> Outcome<Batch> {
        let mut batch = self.bad_inputs.batch(paths, self.loader()?, &self.threads)?;
        batch.job = batch.job.symbols_only(self.symbols_only);
        Ok(batch)
    }
}
