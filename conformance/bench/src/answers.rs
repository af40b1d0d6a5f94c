//! Asks each library for the same answers: at each address every frame, inlined ones too, with its
//! mangled function, its file, its line and, where the library has one, its column.
//!
//! Each function gives the number of frames that had a line, so that [`check_same_work`] can tell
//! a fast peer from one that answers nothing.

use std::hint::black_box;

use anyhow::{Result, ensure};
use blazesym::symbolize::source::Source;
use blazesym::symbolize::{CodeInfo, Input, Symbolized};
use symarc::{AddressKind, Agent, Frames, Index, Symbolizer};
use symbolic_symcache::SymCache;

/// blazesym finds its files once for each call, so it gets many addresses in one. Their answers
/// should still fit in the processor's caches.
const BLAZESYM_BATCH: usize = 256;

pub fn of_index(index: &Index, addresses: &[u64]) -> usize {
    addresses.iter().map(|&address| read_frames(index.lookup(address))).sum()
}

pub fn of_index_in_a_batch(index: &Index, addresses: &[u64]) -> usize {
    index.lookup_all(addresses).map(read_frames).sum()
}

pub fn of_symbolizer(symbolizer: &Symbolizer, addresses: &[u64]) -> usize {
    let ask = |&address| read_frames(symbolizer.lookup(address, AddressKind::Instruction).frames());
    addresses.iter().map(ask).sum()
}

/// In batches, as blazesym is asked.
pub fn of_agent(agent: &Agent, pid: u32, addresses: &[u64]) -> usize {
    let mut with_line = 0;
    for batch in addresses.chunks(BLAZESYM_BATCH) {
        let stacks = agent.lookup_all(pid, batch.iter().map(|&at| (at, AddressKind::Instruction)));
        with_line += stacks.iter().map(|stack| read_frames(stack.frames())).sum::<usize>();
    }
    with_line
}

fn read_frames(frames: Frames<'_>) -> usize {
    let mut with_line = 0;
    for frame in frames {
        black_box((frame.function, frame.file, frame.line, frame.column));
        with_line += usize::from(frame.line != 0);
    }
    with_line
}

pub fn of_symcache(cache: &SymCache<'_>, addresses: &[u64]) -> usize {
    let mut with_line = 0;
    for &address in addresses {
        for frame in cache.lookup(address) {
            let file = frame.file().map(|file| file.full_path());
            black_box((frame.function().name(), file, frame.line()));
            with_line += usize::from(frame.line() != 0);
        }
    }
    with_line
}

pub fn of_addr2line(loader: &addr2line::Loader, addresses: &[u64]) -> usize {
    let mut with_line = 0;
    for &address in addresses {
        let Ok(mut frames) = loader.find_frames(address) else { continue };
        while let Ok(Some(frame)) = frames.next() {
            black_box(frame.function.map(|function| function.name));
            if let Some(place) = frame.location {
                black_box((place.file, place.line, place.column));
                with_line += usize::from(place.line.is_some());
            }
        }
    }
    with_line
}

/// blazesym with one source of symbols.
pub struct Blazesym {
    symbolizer: blazesym::symbolize::Symbolizer,
    source: Source<'static>,
}

impl Blazesym {
    pub fn new(source: impl Into<Source<'static>>) -> Self {
        // symarc's lookups neither demangle nor check whether a file has changed.
        let symbolizer = blazesym::symbolize::Symbolizer::builder()
            .enable_code_info(true)
            .enable_inlined_fns(true)
            .enable_demangling(false)
            .enable_auto_reload(false)
            .build();
        Self { symbolizer, source: source.into() }
    }
}

pub fn of_blazesym(blazesym: &Blazesym, addresses: &[u64]) -> Result<usize> {
    let mut with_line = 0;
    let mut read_frame = |function: &str, place: Option<&CodeInfo<'_>>| {
        black_box((function, place));
        with_line += usize::from(place.is_some_and(|place| place.line.unwrap_or(0) != 0));
    };
    for batch in addresses.chunks(BLAZESYM_BATCH) {
        let input = match blazesym.source {
            Source::Process(_) => Input::AbsAddr(batch),
            _ => Input::VirtOffset(batch),
        };
        for answer in blazesym.symbolizer.symbolize(&blazesym.source, input)? {
            let Symbolized::Sym(symbol) = answer else { continue };
            read_frame(&symbol.name, symbol.code_info.as_deref());
            for inlined in &symbol.inlined {
                read_frame(&inlined.name, inlined.code_info.as_ref());
            }
        }
    }
    Ok(with_line)
}

/// Fails unless each peer gave about as many frames with a line as symarc did. The libraries
/// differ in odd corners of DWARF, so the counts need not be equal. Gives a sentence that has them.
pub fn check_same_work(subject: &str, ours: usize, peers: &[(&str, usize)]) -> Result<String> {
    let mut counts = format!("Frames with a line in {subject}: symarc {ours}");
    for (peer, frames) in peers {
        counts += &format!(", {peer} {frames}");
    }
    let is_alike = |frames: usize| frames.min(ours) * 3 > frames.max(ours) * 2;
    ensure!(peers.iter().all(|&(_, frames)| is_alike(frames)), "the work differs. {counts}");
    Ok(counts + ".")
}
