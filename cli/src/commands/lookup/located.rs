//! `--file-offset` with no SOURCE: names the lines that `--locate` has printed on another machine.
//!
//! Each line is `buildid:HEX OFFSET`, or `?? ??` for an address that could not be located.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use bstr::ByteSlice;
use symarc::{AddressKind, Index, Loader, Reason};

use super::address::parse_address;
use super::answer::{Answer, Holder};
use super::printer::Printer;
use super::target::{Batch, Target};
use super::{INDEX_BUDGET, NO_SEGMENTS, Tally};
use crate::failure::Outcome;
use crate::lines::Lines;
use crate::terminal;

/// What a build id counts against the budget besides its index, so that unknown ones have a bound too.
const BYTES_PER_BUILD: usize = 16 << 10;

struct Located {
    build_id: Vec<u8>,
    file_offset: u64,
}

/// The binaries that have been sought, and what came of each search.
struct Builds {
    loader: Loader,
    sought: HashMap<Vec<u8>, Result<Index, Reason>>,
    bytes: usize,
}

pub(super) fn answer_all(
    loader: Loader,
    kind: AddressKind,
    printer: &mut Printer,
    out: &mut dyn Write,
) -> Outcome<Tally> {
    let mut builds = Builds { loader, sought: HashMap::new(), bytes: 0 };
    let mut tally = Tally::default();
    let mut input = Lines::new(io::stdin().lock(), b"\r\n");
    while let Some(lines) = input.next_batch(parse_line)? {
        for line in lines {
            let located = line.unwrap_or_else(|reason| {
                terminal::say("error", reason);
                tally.has_bad_lines = true;
                None
            });
            let Some(Located { build_id, file_offset }) = located else {
                let unknown = |_| Answer { address: None, holder: Holder::Nothing };
                tally.add(printer.print(1, &unknown, out)?);
                continue;
            };
            let address = Some(file_offset);
            tally.add(match builds.index_of(build_id) {
                Ok(index) => {
                    let mut target = Target::BinaryFile { index: Box::new(index) };
                    target.answer(Batch { addresses: &[address], kind }, printer, out)?
                }
                Err(reason) => {
                    let missing = |_| Answer { address, holder: Holder::Missing(&reason) };
                    printer.print(1, &missing, out)?
                }
            });
        }
        out.flush()?;
    }
    Ok(tally)
}

impl Builds {
    /// Warns the first time that a binary cannot be used.
    fn index_of(&mut self, build_id: Vec<u8>) -> Result<Index, Reason> {
        if let Some(known) = self.sought.get(&build_id) {
            return known.clone();
        }
        if self.bytes > INDEX_BUDGET {
            self.sought.clear();
            self.bytes = 0;
        }
        let found = self.seek(&build_id).map_err(|error| {
            terminal::say("warning", &error);
            Reason::Unreadable(Arc::new(error))
        });
        self.bytes += BYTES_PER_BUILD + found.as_ref().map_or(0, |index| index.as_bytes().len());
        self.sought.insert(build_id, found.clone());
        found
    }

    fn seek(&self, build_id: &[u8]) -> Result<Index, symarc::Error> {
        let index = self.loader.index_by_build_id(build_id)?;
        if index.segments().is_empty() {
            return Err(io::Error::other(format!("{}: {NO_SEGMENTS}", index.binary().path)).into());
        }
        Ok(index)
    }
}

/// A blank line counts for nothing.
fn parse_line(line: &[u8], number: u64) -> Option<Result<Option<Located>, String>> {
    let words = Vec::from_iter(line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()));
    let located = match words[..] {
        [] => return None,
        [b"??", b"??"] => Ok(None),
        [source, offset] if let Some(hex) = source.strip_prefix(b"buildid:") => {
            parse_located(hex, offset).map(Some)
        }
        _ => Err("expected `buildid:HEX OFFSET`, as --locate prints it".to_owned()),
    };
    Some(located.map_err(|reason| format!("<stdin>:{number}: {reason}")))
}

fn parse_located(hex: &[u8], offset: &[u8]) -> Result<Located, String> {
    let build_id =
        symarc::parse_build_id(&hex.to_str_lossy()).map_err(|error| error.to_string())?;
    Ok(Located { build_id, file_offset: parse_address(offset)? })
}
