//! LLVM's symbolizer markup, rewritten as `llvm-symbolizer --filter-markup` does: see
//! <https://llvm.org/docs/SymbolizerMarkupFormat.html>.
//!
//! An *element* is `{{{tag:field:…}}}`. Those of the *context* say which binaries a process has, and
//! where. The others stand for a name or an address. One that makes no sense stays as it is.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::{ByteSlice, ByteVec};
use foldhash::HashMap;
use symarc::printable;

use super::line::{Line, parse_hex};
use super::namer::{Binary, Named, Namer};

/// No process has more modules or segments.
const MAX_CONTEXT: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Markup {
    /// LLVM prints `<invalid>` for no file, and drops the text before an element that it prints
    /// no line for.
    is_as_llvm: bool,
    modules: HashMap<u64, Rc<Binary>>,
    /// By their first address.
    segments: BTreeMap<u64, Segment>,
    listing: Option<Listing>,
}

struct Segment {
    size: u64,
    binary: Rc<Binary>,
    /// The binary's own address of its start.
    own_start: u64,
}

/// The one line that takes the place of a module's elements. It waits for the last of them.
struct Listing {
    module: u64,
    start: Vec<u8>,
    segments: BTreeMap<u64, String>,
    line_end: &'static [u8],
}

struct Element<'a> {
    before: &'a [u8],
    /// What is between the braces.
    content: &'a [u8],
    after: &'a [u8],
}

impl<'a> Element<'a> {
    fn first_in(text: &'a [u8]) -> Option<Self> {
        let open = text.find("{{{")?;
        let close = open + text[open..].find("}}}")?;
        let open = text[..close].rfind("{{{")?;
        Some(Self {
            before: &text[..open],
            content: &text[open + 3..close],
            after: &text[close + 3..],
        })
    }

    fn fields(&self) -> Vec<&'a [u8]> {
        self.content.split_str(":").collect()
    }
}

impl Markup {
    pub(super) fn as_llvm() -> Self {
        Self { is_as_llvm: true, ..Self::default() }
    }

    /// Says whether it has written the line. Otherwise it may have written what was due before that.
    pub(super) fn rewrite(
        &mut self,
        line: Line<'_>,
        namer: &mut Namer<'_>,
        out: &mut Vec<u8>,
    ) -> bool {
        let mut rest = line.text;
        if let Some(first) = Element::first_in(rest)
            && self.take_context(&first, line, out).is_some()
        {
            if first.after.trim_ascii().is_empty() {
                return true;
            }
            rest = first.after;
        }
        self.end_listing(out);
        let mut is_rewritten = rest.len() < line.text.len();
        let start = out.len();
        while let Some(element) = Element::first_in(rest) {
            out.push_str(element.before);
            match self.present(&element, line, namer) {
                Some(text) => {
                    out.push_str(text);
                    is_rewritten = true;
                }
                None => out.push_str([b"{{{", element.content, b"}}}"].concat()),
            }
            rest = element.after;
        }
        if is_rewritten {
            Line { text: rest, ..line }.write(out);
        } else {
            out.truncate(start);
        }
        is_rewritten
    }

    /// `None` if it is no element of the context.
    fn take_context(
        &mut self,
        element: &Element<'_>,
        line: Line<'_>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let has_room = self.modules.len() + self.segments.len() < MAX_CONTEXT;
        let may_vanish = self.is_as_llvm || element.before.trim_ascii().is_empty();
        match element.fields()[..] {
            [b"reset"] if self.modules.is_empty() && may_vanish => {}
            [b"reset"] => {
                self.end_listing(out);
                out.push_str([element.before, b"[[[reset]]]", line.separator()].concat());
                self.modules.clear();
                self.segments.clear();
            }
            [b"module", id, path, b"elf", build_id] if has_room => {
                let (id, build_id) = (parse_number(id)?, hex::decode(build_id).ok()?);
                let remark = format!("BuildID={}", hex::encode(&build_id));
                self.modules.insert(id, Rc::new(Binary { path: path.to_vec(), build_id }));
                self.start_listing(id, &remark, (element, line), out);
            }
            [b"mmap", start, size, b"load", module, mode, own_start] if has_room => {
                let (start, size, module) =
                    (parse_hex(start)?, parse_number(size)?, parse_number(module)?);
                let last = start.checked_add(size.checked_sub(1)?)?;
                let binary = Rc::clone(self.modules.get(&module)?);
                self.add_segment(start, Segment { size, binary, own_start: parse_hex(own_start)? });
                if !may_vanish
                    || self.listing.as_ref().is_none_or(|listing| listing.module != module)
                {
                    self.start_listing(module, "adds", (element, line), out);
                }
                let text =
                    format!("[{start:#x}-{last:#x}]({})", mode.to_ascii_lowercase().as_bstr());
                self.listing.as_mut()?.segments.insert(start, text);
            }
            _ => return None,
        }
        Some(())
    }

    /// A log that lacks a `reset` may map an address again, and then the later binary has it.
    fn add_segment(&mut self, start: u64, segment: Segment) {
        let last = start + (segment.size - 1);
        self.segments.extract_if(start..=last, |_, _| true).for_each(drop);
        self.segments.insert(start, segment);
    }

    fn start_listing(
        &mut self,
        module: u64,
        remark: &str,
        (element, line): (&Element<'_>, Line<'_>),
        out: &mut Vec<u8>,
    ) {
        self.end_listing(out);
        let path = self.modules[&module].path.as_bstr();
        let start =
            [element.before, format!("[[[ELF module #{module:#x} \"{path}\"; {remark}").as_bytes()]
                .concat();
        self.listing =
            Some(Listing { module, start, segments: BTreeMap::new(), line_end: line.separator() });
    }

    fn end_listing(&mut self, out: &mut Vec<u8>) {
        let Some(Listing { start, segments, line_end, .. }) = self.listing.take() else { return };
        let space = if segments.is_empty() { "" } else { " " };
        let segments = format!("{space}{}]]]", Vec::from_iter(segments.into_values()).join(","));
        out.push_str([&start, segments.as_bytes(), line_end].concat());
    }

    /// What takes an element's place. `None` if it stays.
    fn present(
        &self,
        element: &Element<'_>,
        line: Line<'_>,
        namer: &mut Namer<'_>,
    ) -> Option<String> {
        let fields = element.fields();
        let named = match fields[..] {
            [b"symbol", name] => Some(namer.spell(name)),
            [b"data", address] => {
                let found = self.look_up(parse_hex(address)?, namer);
                found.and_then(|(.., mut frames)| Some(frames.pop()?.function))
            }
            [b"pc", address, ref kind @ ..] => {
                let found = self.look_up(instruction_at(address, kind, false)?, namer);
                found.and_then(|(.., frames)| self.as_program_counter(&frames))
            }
            [b"bt", number, address, ref kind @ ..] => {
                let (number, address) =
                    (parse_number(number)?, instruction_at(address, kind, true)?);
                self.look_up(address, namer).map(|(binary, own, frames)| {
                    let origin = format!("({}+{own:#x})", printable(&binary.path));
                    self.as_backtrace(number, address, &frames, &origin)
                        .join(&line.separator().to_str_lossy())
                })
            }
            _ => return None,
        };
        Some(named.unwrap_or_else(|| format!("[[[{}]]]", element.content.as_bstr())))
    }

    /// The binary at a process's address, its own address, and the frames there.
    fn look_up(&self, address: u64, namer: &mut Namer<'_>) -> Option<(&Binary, u64, Vec<Named>)> {
        let before = self.segments.range(..=address).next_back();
        let Some((start, segment)) =
            before.filter(|(start, segment)| address - *start < segment.size)
        else {
            namer.count_unplaced("no `mmap` element covers the address");
            return None;
        };
        let own = segment.own_start.wrapping_add(address - start);
        Some((&segment.binary, own, namer.frames_at(&segment.binary, own)?))
    }

    /// The file of a frame, if its place is printed.
    fn file_of<'a>(&self, frame: &'a Named) -> Option<&'a str> {
        let invalid = self.is_as_llvm.then_some("<invalid>");
        if frame.file.is_empty() { invalid } else { Some(&frame.file) }
    }

    /// LLVM gives the outermost function with the innermost line.
    fn as_program_counter(&self, frames: &[Named]) -> Option<String> {
        let (innermost, function) = (frames.first()?, &frames.last()?.function);
        let place = self.file_of(innermost).map(|file| format!("[{file}:{}]", innermost.line));
        Some(format!("{function}{}", place.unwrap_or_default()))
    }

    /// The frames that are inlined into `#3` are `#3.1`, `#3.2` and so on, from the innermost.
    fn as_backtrace(
        &self,
        number: u64,
        address: u64,
        frames: &[Named],
        origin: &str,
    ) -> Vec<String> {
        let spell = |depth: usize| {
            let part =
                if depth + 1 < frames.len() { format!(".{}", depth + 1) } else { String::new() };
            let name = frames.get(depth).map(|frame| match self.file_of(frame) {
                Some(file) => format!("{} {file}:{}:{} ", frame.function, frame.line, frame.column),
                None => format!("{} ", frame.function),
            });
            let (number, name) = (format!("#{number}"), name.unwrap_or_default());
            format!("{number:>6}{part:<3} {address:#018x} {name}{origin}")
        };
        (0..frames.len().max(1)).map(spell).collect()
    }
}

/// An address inside the instruction that an element means. `kind` is its last field, if it has that.
fn instruction_at(address: &[u8], kind: &[&[u8]], is_return_by_default: bool) -> Option<u64> {
    let is_return = match kind {
        [] => is_return_by_default,
        [b"ra"] => true,
        [b"pc"] => false,
        _ => return None,
    };
    Some(parse_hex(address)?.wrapping_sub(is_return.into()))
}

/// In decimal, or in hex after `0x`.
fn parse_number(text: &[u8]) -> Option<u64> {
    if text.starts_with(b"0x") { parse_hex(text) } else { text.to_str().ok()?.parse().ok() }
}
