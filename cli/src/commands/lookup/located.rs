//! `--file-offset` with no SOURCE: names the lines that `--locate` has printed on another machine.

use std::collections::HashSet;
use std::io::{self, Write};

use symarc::{AddressKind, BinaryName, Error, Loader, Reason, Resolvers};

use super::answer::{Answer, Holder};
use super::located_line::{Located, parse_line};
use super::printer::Printer;
use super::tally::Tally;
use super::target::{Binary, save};
use crate::failure::Outcome;
use crate::lines::Lines;
use crate::terminal;

pub(super) fn answer_all(
    loader: Loader,
    kind: AddressKind,
    printer: &mut Printer,
    out: &mut dyn Write,
) -> Outcome<Tally> {
    let (mut resolvers, mut tally, mut without_segments) =
        (Resolvers::new(loader), Tally::default(), HashSet::new());
    let mut look_up = |Located { build_id, file_offset }| {
        let (name, warn) =
            (BinaryName::BuildId(build_id), |error: &Error| terminal::say("warning", error));
        let binary =
            Binary { resolver: resolvers.get(&name, warn)?, load_address: 0, is_by_offset: true };
        if let Err(error) = binary.resolver.require_segments() {
            without_segments.insert(name).then(|| warn(&error));
            return Err(Reason::from(error));
        }
        let found =
            binary.own_address(file_offset, kind).map(|address| binary.resolver.lookup(address));
        // That lookup may have failed.
        Ok(resolvers.get(&name, warn).map(|_| (binary, found))?)
    };

    let mut input = Lines::new(io::stdin().lock(), b"\r\n");
    while let Some(lines) = input.next_batch(parse_line)? {
        let mut answers = Vec::new();
        for line in lines {
            let located = line.unwrap_or_else(|reason| {
                terminal::say("error", reason);
                tally.has_bad_lines = true;
                None
            });
            answers.push(located.map(|located| (located.file_offset, look_up(located))));
        }
        let answer = |position: usize| match &answers[position] {
            None => Answer { address: None, holder: Holder::Nothing },
            Some((offset, Err(reason))) => {
                Answer { address: Some(*offset), holder: Holder::Missing(reason) }
            }
            Some((offset, Ok((binary, found)))) => {
                Answer { address: Some(*offset), holder: binary.holder(found.as_ref()) }
            }
        };
        printer.speller.forget_spellings();
        if !answers.is_empty() {
            tally.add(printer.print(answers.len(), &answer, out)?);
        }
        out.flush()?;
    }
    resolvers.iter().for_each(save);
    Ok(tally)
}
