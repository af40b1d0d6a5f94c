//! Tells the kind of a list by a vote among its first lines, so that no odd line decides.

use super::PerfMapEntry;
use super::layout::Layout;
use super::name_line::NameLine;
use crate::lines::{Line, Lines};

/// The vote ends after this many lines that are either odd or of one kind only.
const ENOUGH_LINES: usize = 64;
/// And in any case after this many that could be a list's.
const MOST_LINES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListKind {
    Names(Layout),
    PerfMap,
}

const KINDS: [ListKind; 4] = [
    ListKind::Names(Layout::Posix),
    ListKind::Names(Layout::Sysv),
    ListKind::PerfMap,
    ListKind::Names(Layout::Bsd),
];

enum Vote {
    Sure(ListKind),
    /// `f7a01230 b name` could be of either kind, since `b` is both a type and a size.
    Likely(ListKind),
    /// A heading or a remark.
    None,
    Odd,
}

/// `None` unless the first line, or else half of the lines, are those of some list.
pub(super) fn kind_of(bytes: &[u8]) -> Option<ListKind> {
    let mut lines = Lines::new(bytes);
    let (mut sure, mut likely) = (Vec::new(), None);
    let (mut fitting_count, mut odd_count) = (0, 0);
    let mut starts_as_list = None;
    while sure.len() + odd_count < ENOUGH_LINES
        && fitting_count < MOST_LINES
        && let Ok(Some(line)) = lines.next()
    {
        match vote_of(line) {
            Vote::Sure(kind) => sure.push(kind),
            Vote::Likely(kind) => likely = Some(kind),
            Vote::None => continue,
            // A string of an archive may hold anything, a list too.
            Vote::Odd if fitting_count == 0 && is_markup(line) => return None,
            Vote::Odd => {
                odd_count += 1;
                starts_as_list.get_or_insert(false);
                continue;
            }
        }
        fitting_count += 1;
        starts_as_list.get_or_insert(true);
    }
    if starts_as_list == Some(false) && fitting_count < odd_count {
        return None;
    }
    if sure.is_empty() {
        return likely;
    }
    KINDS.into_iter().max_by_key(|kind| sure.iter().filter(|&vote| vote == kind).count())
}

fn vote_of(line: Line<'_>) -> Vote {
    let is_perf_entry = PerfMapEntry::from_line(line).is_ok_and(|entry| !entry.name.is_empty());
    let bsd = ListKind::Names(Layout::Bsd);
    match NameLine::parse(line, Layout::Bsd) {
        Ok(NameLine::Defined(symbol)) if is_perf_entry && symbol.size.is_none() => {
            // Few JIT compilers pad their addresses, and none runs in the kernel's half.
            let is_padded = line.peek().len() == 16 || line.peek().starts_with(b"0");
            return Vote::Likely(if is_padded { bsd } else { ListKind::PerfMap });
        }
        Ok(NameLine::Defined(symbol)) if symbol.is_padded => return Vote::Sure(bsd),
        Ok(NameLine::Undefined) if !is_perf_entry => return Vote::Likely(bsd),
        _ if is_perf_entry => return Vote::Sure(ListKind::PerfMap),
        Ok(NameLine::Heading(_) | NameLine::Remark) => return Vote::None,
        // `nm -t d` gives a kernel's addresses more digits than hex could have.
        Err(_) if Layout::Bsd.split(line).is_ok_and(|it| it.is_padded()) => {
            return Vote::Likely(bsd);
        }
        _ => {}
    }
    for layout in [Layout::Sysv, Layout::Posix] {
        match NameLine::parse(line, layout) {
            Ok(NameLine::Defined(_)) => return Vote::Sure(ListKind::Names(layout)),
            Ok(NameLine::Undefined) => return Vote::Likely(ListKind::Names(layout)),
            Ok(_) => return Vote::None,
            Err(_) => {}
        }
    }
    Vote::Odd
}

fn is_markup(line: Line<'_>) -> bool {
    matches!(line.rest(), [b'{' | b'<', ..]) || line.refuse_nul().is_err()
}
