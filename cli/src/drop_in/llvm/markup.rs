//! `--filter-markup`: copies standard input with its symbolizer markup rewritten.

use std::io::{self, Write};

use symarc_profiles::{Lack, Options, filter_markup};

use super::answer::Answerer;
use super::flags::Args;
use crate::commands::symbolize::failure;
use crate::drop_in::modules::loader;
use crate::failure::Outcome;
use crate::terminal;

pub(super) fn filter(args: &Args, out: &mut dyn Write) -> Outcome {
    let (budget, answerer) = (args.memory_budget(), Answerer::new(args));
    let options = args.special_options().unwrap_or_else(|| args.extract_options());
    let options = Options::new(loader(options, budget, !args.no_debuginfod)).memory_budget(budget);
    let summary = filter_markup(io::stdin().lock(), &options, |name| answerer.name(name), out);
    for gap in summary.map_err(failure)?.gaps.iter().filter(|gap| gap.lack == Lack::Name) {
        terminal::say("symarc: error", format_args!("{}: {}", gap.binary, gap.cause));
    }
    Ok(())
}
