//! `llvm-symbolizer`, as version 22 behaves.
//!
//! A line is parsed into a request (`request`), which gets an answer (`answer`), which is printed in
//! one of three styles (`text`, `json`). With `--filter-markup` it has no requests (`markup`).

mod answer;
mod flags;
mod json;
mod markup;
mod readings;
mod request;
mod spelling;
mod text;

use std::io::Write;

use foldhash::HashMap;
use symarc::BinaryName;

use super::client::serve;
use crate::failure::{Failure, Outcome};
use crate::terminal;
use answer::{Answer, Answerer};
pub(crate) use flags::Args;
use flags::Style;
pub(super) use flags::{NAME, respelled_flags};
use readings::{Asked, Reader};
use request::{Kind, Request, Subject};

struct Session<'a> {
    args: &'a Args,
    reader: Reader,
    answerer: Answerer<'a>,
}

pub(crate) fn run(args: &Args, out: &mut dyn Write) -> Outcome {
    if args.filter_markup {
        return markup::filter(args, out);
    }
    let mut session = Session { args, reader: Reader::new(args), answerer: Answerer::new(args) };
    let fixed = args.module();
    if let Some(module @ BinaryName::Path(_)) = &fixed {
        session.reader.prepare(module, &Asked::default()).map_err(|_| Failure::No)?;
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
        let mut asked = HashMap::<&BinaryName, Asked>::default();
        for request in requests {
            if let (Some(module), Subject::Address(address)) = (&request.module, &request.subject) {
                let Asked { code, data } = asked.entry(module).or_default();
                let addresses = if request.kind == Kind::Data { data } else { code };
                addresses.push(self.args.in_binary(*address));
            }
        }

        let mut prepared = HashMap::default();
        for request in requests {
            if let Subject::Nonsense(Some(reason)) = &request.subject {
                terminal::say("symarc: error", reason);
            }
            let module = request.module.as_ref().filter(|_| request.needs_module()).map(|name| {
                let asked = asked.entry(name).or_default();
                &*prepared.entry(name).or_insert_with(|| self.reader.prepare(name, asked))
            });
            take(request, &self.answerer.answer(request, module))?;
        }
        Ok(())
    }
}
