//! Reads `nm` output, `System.map` and kallsyms.

use bstr::ByteSlice;
use symarc_formats::MemoryLimit;
use symarc_model::stream::{Place, StringId, Strings};
use symarc_model::{AddressRange, Binding};

use super::extents::{Listed, set_extents};
use super::kind::{ListKind, kind_of};
use super::layout::Layout;
use super::name_line::{Defined, NameLine};
use super::other_numbers::{other_radix, refuse_other_numbers};
use super::placed::NameList;
use super::special_names;
use crate::error::Result;
use crate::lines::{Line, Lines, number};
use crate::odd_lines::OddLines;
use crate::{Caveat, Error};

/// Reads the output of `nm` in any of its layouts, a `System.map` or kallsyms. A list in another
/// radix than hex is refused, and so is one of sizes without addresses.
///
/// A symbol without a size runs to the next one, unless that is over 1 MiB away, or the list lacks
/// the local symbols. Its file is its kernel module as the list spells it, or the file that `nm` names.
///
/// ```
/// use symarc_formats::Index;
/// use symarc_interop::{Symbols, read_name_list};
///
/// let kallsyms = b"ffffffffc0001000 t ext4_iget\t[ext4]\nffffffffc0001200 t ext4_sync\t[ext4]\n";
/// let index = Index::from_source(Symbols::from(read_name_list(kallsyms)?))?;
/// let frame = index.lookup(0xffffffffc00011ff).next().unwrap();
/// assert_eq!((frame.function, frame.file), (&b"ext4_iget"[..], &b"[ext4]"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_name_list(bytes: &[u8]) -> Result<NameList, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_name_list`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<NameList, Error> {
    let layout = match kind_of(bytes) {
        Some(ListKind::Names(layout)) => layout,
        Some(ListKind::PerfMap) | None => Layout::Bsd,
    };
    let (mut reader, mut odd_lines) = (Reader::default(), OddLines::new(limit));
    let mut lines = Lines::new(bytes);
    while let Some(line) = lines.next()? {
        limit.spend(MemoryLimit::FUNCTION)?;
        let outcome = match NameLine::parse(line, layout) {
            Ok(parsed) => {
                let earlier_count = reader.strings.count();
                reader.add(parsed);
                if reader.strings.count() > earlier_count {
                    limit.spend_on_text(line.rest())?;
                }
                Ok(())
            }
            Err(fault) => Err(reader.leave_out(line, fault)?),
        };
        odd_lines.note(line, outcome)?;
    }
    let mut list = reader.finish()?;
    list.caveats.extend(odd_lines.finish(!list.placed.is_empty())?);
    Ok(list)
}

#[derive(Default)]
struct Reader {
    strings: Strings,
    listed: Vec<Listed>,
    /// The file that was named last, and where in `listed` each earlier one ends.
    file: StringId,
    file_ends: Vec<usize>,
    /// Whether some line is of a kind that the kernel does not write.
    is_from_nm: bool,
    has_sizes: bool,
    /// Whether it has local symbols, or is the kernel's, which lists all its functions.
    is_complete: bool,
    /// The fault of the first line that hides a symbol's address.
    lost_symbol: Option<Error>,
}

impl Reader {
    fn add(&mut self, line: NameLine<'_>) {
        match line {
            NameLine::Defined(symbol) => self.add_symbol(&symbol),
            NameLine::Heading(file) => {
                self.file = self.strings.intern(file);
                self.end_file();
            }
            NameLine::Undefined => self.is_from_nm = true,
            NameLine::Remark => {}
        }
    }

    fn end_file(&mut self) {
        if self.listed.len() > self.file_ends.last().copied().unwrap_or(0) {
            self.file_ends.push(self.listed.len());
        }
    }

    fn add_symbol(&mut self, symbol: &Defined<'_>) {
        if !symbol.file.is_empty() && symbol.file != self.strings.get(self.file) {
            self.add(NameLine::Heading(symbol.file));
        }
        let Some(kind) = symbol.kind() else { return };
        let name = without_file(symbol.name, self.strings.get(self.file));
        if name.is_empty() || special_names::is_label(name) {
            return;
        }
        // llvm-nm prints a size of 0 where GNU's prints none.
        let size = symbol.size.filter(|&size| size > 0);
        self.has_sizes |= size.is_some();

        let strings = &mut self.strings;
        let (module, start) = match symbol.suffix {
            [] => (StringId::EMPTY, Place::on_line(self.file, 0)),
            [b'[', .., b']'] => {
                let module = strings.intern(symbol.suffix);
                (module, Place::on_line(module, 0))
            }
            place => (StringId::EMPTY, source_place(place, strings)),
        };
        self.is_complete |=
            symbol.binding() == Binding::Local || module != StringId::EMPTY || name == b"_stext";
        self.listed.push(Listed {
            address: AddressRange { low: symbol.address, high: symbol.address + size.unwrap_or(0) },
            name: strings.intern(name),
            kind,
            binding: symbol.binding(),
            module,
            start,
            may_precede_unlisted: false,
        });
    }

    /// Keeps the code of a symbol whose line is odd from getting the name before it. Gives the fault
    /// back, unless that is one of the whole list.
    fn leave_out(&mut self, line: Line<'_>, fault: Error) -> Result<Error> {
        let mut words = line;
        let (first, second) = (words.word(), words.word());
        let digits = first.strip_prefix(b"-").unwrap_or(first);
        if first.len() > 15 && digits.iter().all(u8::is_ascii_digit) && number(first, 16).is_none()
        {
            return Err(other_radix());
        }
        let Some(latest) = self.listed.last_mut() else { return Ok(fault) };
        let has_width = matches!(first.len(), 8 | 16);
        if let Some(low) = number(first, 16).filter(|_| has_width && line.refuse_nul().is_ok()) {
            let marker =
                Listed { address: AddressRange::at(low), name: StringId::EMPTY, ..*latest };
            self.listed.push(marker);
        } else if line.has_ending
            && ((has_width && second.len() == 1) || line.refuse_nul().is_err())
        {
            latest.may_precede_unlisted = true;
            self.lost_symbol.get_or_insert_with(|| line.expected("a symbol's line"));
        }
        Ok(fault)
    }

    fn finish(mut self) -> Result<NameList> {
        let is_like_kallsyms = !self.is_from_nm && !self.has_sizes && self.file == StringId::EMPTY;
        let are_all_zero = self.listed.iter().all(|symbol| symbol.address.low == 0);
        if is_like_kallsyms && are_all_zero && !self.listed.is_empty() {
            return Ok(NameList { caveats: vec![Caveat::HiddenAddresses], ..NameList::default() });
        }
        // In a list by name, the lost symbol's code could get the name of any other.
        let outside_modules = self.listed.iter().filter(|each| each.module == StringId::EMPTY);
        if let Some(fault) = self.lost_symbol.take()
            && !self.has_sizes
            && !outside_modules.is_sorted_by_key(|symbol| symbol.address.low)
        {
            return Err(fault);
        }

        self.end_file();
        let mut list = NameList::default();
        for symbol in self.listed.iter().filter(|each| each.module == StringId::EMPTY) {
            if special_names::is_marker(self.strings.get(symbol.name), symbol.kind) {
                list.markers.push((symbol.name, symbol.address.low));
            }
        }
        let mut start = 0;
        for &end in &self.file_ends {
            let listed = &mut self.listed[std::mem::replace(&mut start, end)..end];
            refuse_other_numbers(listed, &self.strings)?;
            for symbol in listed.iter_mut().filter(|_| !self.is_complete) {
                symbol.may_precede_unlisted = true;
            }
            list.placed.reserve(listed.len());
            set_extents(listed, self.has_sizes, &self.strings, &mut list.placed);
        }
        list.placed.sort_by_key(|symbol| symbol.address.low);
        if self.file_ends.len() > 1 {
            list.caveats.push(Caveat::SeveralFiles);
        } else if !self.listed.is_empty() && !self.has_sizes && !self.is_complete {
            list.caveats.push(Caveat::OnlyExported);
        }
        Ok(NameList { strings: self.strings, ..list })
    }
}

/// With `-A -f sysv`, GNU's `nm` starts each name with its heading's `lib.a[member.o]`, spelt as
/// `lib.a:member.o:`.
fn without_file<'a>(name: &'a [u8], heading: &[u8]) -> &'a [u8] {
    let mut parts = heading.strip_suffix(b"]").unwrap_or(heading).split(|&byte| byte == b'[');
    let rest = parts.try_fold(name, |rest, part| rest.strip_prefix(part)?.strip_prefix(b":"));
    // `app::main` is a name.
    rest.filter(|rest| !heading.is_empty() && !rest.starts_with(b":")).unwrap_or(name)
}

fn source_place(text: &[u8], strings: &mut Strings) -> Place {
    let (file, line) = text.rsplit_once_str(":").unwrap_or((text, b""));
    let line = number(line, 10).and_then(|line| line.try_into().ok());
    Place::on_line(strings.intern(file), line.unwrap_or(0))
}
