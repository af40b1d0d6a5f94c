//! What a Breakpad file holds and the stream has no place for, on its way into another Breakpad file.
//!
//! Its addresses are the file's own, which count from the base.

use std::collections::BTreeMap;

use symarc_model::AddressRange;

use crate::error::Result;
use crate::fields::{write_field, write_text};
use crate::lines::{Line, Lines};
use crate::module_records::ModuleRecords;

#[derive(Debug, Default)]
pub(super) struct Carried {
    /// The `INFO` records that do not describe the module, and the `STACK` records, as lines.
    pub(super) info: Vec<u8>,
    pub(super) stack: Vec<u8>,
    /// By address.
    starts: BTreeMap<u64, Start>,
}

/// The fields that `FUNC` and `PUBLIC` have around their addresses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks {
    is_folded: bool,
    parameter_size: u64,
}

/// The records that start at one address.
#[derive(Debug, Default)]
struct Start {
    function: Option<Marks>,
    keeps_function: bool,
    publics: Vec<Public>,
}

#[derive(Debug)]
struct Public {
    marks: Marks,
    name: Vec<u8>,
    is_kept: bool,
}

impl Carried {
    /// The lines that cannot be used are left out, and the reader of the file's symbols counts them.
    pub(super) fn read(file: &[u8]) -> Result<Self> {
        let (mut this, mut lines) = (Self::default(), Lines::new(file));
        while let Some(mut line) = lines.next()? {
            let whole = line;
            match line.word() {
                _ if whole.refuse_nul().is_err() => {}
                b"STACK" => add_line(&mut this.stack, whole),
                b"INFO" if !ModuleRecords::default().read_info(line)? => {
                    add_line(&mut this.info, whole);
                }
                b"FUNC" => _ = this.read_function(line),
                b"PUBLIC" => _ = this.read_public(line),
                _ => {}
            }
        }
        Ok(this)
    }

    fn read_function(&mut self, mut line: Line<'_>) -> Option<()> {
        let (is_folded, address) = (skip_folding_mark(&mut line), line.range().ok()?);
        let marks = Marks { is_folded, parameter_size: line.hex("a size").ok()? };
        if address.is_range() {
            self.starts.entry(address.low).or_default().function = Some(marks);
        }
        Some(())
    }

    fn read_public(&mut self, mut line: Line<'_>) -> Option<()> {
        let (is_folded, address) = (skip_folding_mark(&mut line), line.hex("an address").ok()?);
        let marks = Marks { is_folded, parameter_size: line.hex("a size").ok()? };
        let public = Public { marks, name: line.rest().to_vec(), is_kept: false };
        self.starts.entry(address).or_default().publics.push(public);
        Some(())
    }

    /// Notes that a function of the file is still in the stream, and says whether it was a `PUBLIC`.
    /// A `FUNC` keeps those that lie within it.
    pub(super) fn keep(&mut self, address: AddressRange, name: &[u8]) -> bool {
        let Some(start) = self.starts.get_mut(&address.low) else { return false };
        if start.function.is_none() {
            let mut unkept = start.publics.iter_mut().filter(|public| !public.is_kept);
            unkept.find(|public| public.name == name).into_iter().for_each(|it| it.is_kept = true);
            return true;
        }
        if !std::mem::replace(&mut start.keeps_function, true) {
            let within = self.starts.range_mut(address.low..address.high.max(address.low));
            within.flat_map(|(_, start)| &mut start.publics).for_each(|it| it.is_kept = true);
        }
        false
    }

    pub(super) fn marks_of_function(&self, address: u64) -> Marks {
        self.starts.get(&address).and_then(|start| start.function).unwrap_or_default()
    }

    /// A `PUBLIC` runs to the next symbol. Where that is left out, one without a name takes its place,
    /// so that its code gets no other's name. Returns the count of those with names.
    pub(super) fn write_publics(&self, out: &mut Vec<u8>) -> usize {
        let (mut count, mut runs_on) = (0, false);
        for (&address, start) in &self.starts {
            let kept = Vec::from_iter(start.publics.iter().filter(|public| public.is_kept));
            if runs_on && kept.is_empty() && !start.keeps_function {
                write_public(out, address, Marks::default(), b"");
            }
            for public in &kept {
                write_public(out, address, public.marks, &public.name);
            }
            count += kept.len();
            runs_on = !kept.is_empty() && !start.keeps_function;
        }
        count
    }
}

impl Marks {
    /// Writes a record up to its name. `write_place` writes what lies between the marks.
    pub(super) fn write(
        self,
        out: &mut Vec<u8>,
        keyword: &[u8],
        write_place: impl FnOnce(&mut Vec<u8>),
    ) {
        out.extend(keyword);
        out.extend(if self.is_folded { &b" m "[..] } else { b" " });
        write_place(out);
        write_field::<16>(out, self.parameter_size, b' ');
    }
}

/// `m` says that the linker has folded other functions into this one.
pub(super) fn skip_folding_mark(line: &mut Line<'_>) -> bool {
    let is_folded = line.peek() == b"m";
    if is_folded {
        line.word();
    }
    is_folded
}

fn add_line(lines: &mut Vec<u8>, line: Line<'_>) {
    lines.extend(line.rest());
    lines.push(b'\n');
}

fn write_public(out: &mut Vec<u8>, address: u64, marks: Marks, name: &[u8]) {
    marks.write(out, b"PUBLIC", |out| write_field::<16>(out, address, b' '));
    write_text(out, name);
}
