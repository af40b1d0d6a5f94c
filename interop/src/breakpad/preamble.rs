//! The first pass over a file, for the records that the others refer to. They may stand anywhere.

use foldhash::HashMap;
use symarc_formats::ErrorKind;
use symarc_model::Binary;
use symarc_model::stream::{Inline, Place, StringId, Strings};

use super::{NO_NAME, module_record};
use crate::caveat::Losses;
use crate::debug_id::Module;
use crate::error::{Error, Result};
use crate::lines::{Line, Lines, number};

pub(super) struct Preamble {
    pub(super) module: Module,
    pub(super) binary: Binary,
    pub(super) strings: Strings,
    pub(super) losses: Losses,
    files: HashMap<u32, StringId>,
    /// What follows each origin's number.
    origins: HashMap<u32, StringId>,
    /// The origins that have been read in the old form.
    old_origins: HashMap<u32, Inline>,
}

impl Preamble {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let mut lines = Lines::new(bytes);
        let (module, binary) = match lines.next()? {
            Some(mut line) if line.peek() == b"MODULE" => {
                line.word();
                module_record::read_module(line)?
            }
            _ => return Err(Error::new(ErrorKind::Unrecognized, "not a Breakpad file")),
        };
        let (strings, losses, files, origins, old_origins) = Default::default();
        let mut this = Self { module, binary, strings, losses, files, origins, old_origins };

        while let Some(mut line) = lines.next()? {
            let start = line;
            let table = match line.word() {
                b"FILE" => &mut this.files,
                b"INLINE_ORIGIN" => &mut this.origins,
                b"INFO" => {
                    let is_kept = module_record::read_info(line, &mut this.module)?;
                    this.losses.add_if(!is_kept, "INFO records");
                    continue;
                }
                b"MODULE" => return Err(start.expected("only one MODULE record")),
                _ => continue,
            };
            let at_number = line;
            let number = line.decimal("a number")?;
            let text = intern_name(&mut this.strings, line.rest());
            if table.insert(number, text).is_some_and(|earlier| earlier != text) {
                return Err(at_number.expected("a number that is not in use"));
            }
        }
        Ok(this)
    }

    /// A number without a record is how the format says that a file is not known.
    pub(super) fn file(&self, number: u32) -> StringId {
        self.files.get(&number).copied().unwrap_or_default()
    }

    pub(super) fn origin(&self, number: u32) -> Option<Inline> {
        Some(Inline::new(*self.origins.get(&number)?, Place::default()))
    }

    /// In the old form, an origin has its file's number, or -1, before its name.
    pub(super) fn old_origin(&mut self, origin: u32) -> Option<Inline> {
        if let Some(&known) = self.old_origins.get(&origin) {
            return Some(known);
        }
        let text = self.strings.get(*self.origins.get(&origin)?).to_vec();
        let mut line = Line::new(&text, 0);
        let file = match line.word() {
            b"-1" => StringId::EMPTY,
            digits => self.file(number(digits, 10)?.try_into().ok()?),
        };
        let name = intern_name(&mut self.strings, line.rest());
        let inline = Inline::new(name, Place::on_line(file, 0));
        self.old_origins.insert(origin, inline);
        Some(inline)
    }
}

pub(super) fn intern_name(strings: &mut Strings, name: &[u8]) -> StringId {
    if name == NO_NAME { StringId::EMPTY } else { strings.intern(name) }
}
