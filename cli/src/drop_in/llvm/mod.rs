//! `llvm-symbolizer`, as version 22 behaves.
//!
//! A line is parsed into a request (`request`), which gets an answer (`answer`), which is printed in
//! one of three styles (`text`, `json`).

mod answer;
mod flags;
mod json;
mod request;
mod spelling;
mod text;

use std::io::Write;

use foldhash::HashMap;
use symarc::BinaryName;

use super::client::serve;
use super::modules::Modules;
use crate::failure::{Failure, Outcome};
use crate::terminal;
use answer::{Answer, Answerer};
pub(crate) use flags::Args;
use flags::Style;
pub(super) use flags::{NAME, respelled_flags};
use request::{Request, Subject};

struct Session<'a> {
    args: &'a Args,
    modules: Modules,
    answerer: Answerer<'a>,
}

pub(crate) fn run(args: &Args, out: &mut dyn Write) -> Outcome {
    let modules = Modules::new(args.extract_options(), args.memory_budget(), !args.no_debuginfod);
    let mut session = Session { args, modules, answerer: Answerer::new(args) };
    let fixed = args.module();
    if let Some(module @ BinaryName::Path(_)) = &fixed {
        session.modules.prepare(module, &[]).map_err(|_| Failure::No)?;
    }

    let parse = |line: &[u8]| Request::parse(line, fixed.as_ref());
    if args.words.is_empty() {
        let print = |requests: &[Request], out: &mut dyn Write| session.print(requests, out);
        return serve(parse, print, out);
    }
    let requests = Vec::from_iter(args.words.iter().map(|word| parse(word.as_encoded_bytes())));
    if args.output_style != Style::Json {
        return session.print(&requests, out);
    }
    // The answers to arguments make up one JSON list.
    let mut list = Vec::new();
    session.answer(&requests, |request, answer| {
        list.push(json::value(request, answer));
        Ok(())
    })?;
    Ok(json::write(&list.into(), args.pretty_print, out)?)
}

impl Session<'_> {
    fn print(&mut self, requests: &[Request], out: &mut dyn Write) -> Outcome {
        let args = self.args;
        self.answer(requests, |request, answer| match args.output_style {
            Style::Json => Ok(json::write(&json::value(request, answer), args.pretty_print, out)?),
            Style::Llvm | Style::Gnu => Ok(text::write(request, answer, args, out)?),
        })
    }

    /// Gives `take` each answer in turn. Each binary is read once for all its addresses.
    fn answer(
        &mut self,
        requests: &[Request],
        mut take: impl FnMut(&Request, &Answer<'_>) -> Outcome,
    ) -> Outcome {
        let mut addresses = HashMap::<&BinaryName, Vec<u64>>::default();
        for request in requests {
            if let (Some(module), Subject::Address(address)) = (&request.module, &request.subject) {
                addresses.entry(module).or_default().push(self.args.in_binary(*address));
            }
        }

        let mut prepared = HashMap::default();
        for request in requests {
            if let Subject::Nonsense(Some(reason)) = &request.subject {
                terminal::say("symarc: error", reason);
            }
            let module = request.module.as_ref().filter(|_| request.needs_module()).map(|name| {
                let addresses = addresses.get(name).map_or(&[][..], Vec::as_slice);
                &*prepared.entry(name).or_insert_with(|| self.modules.prepare(name, addresses))
            });
            take(request, &self.answerer.answer(request, module))?;
        }
        Ok(())
    }
}
