//! The frames at many addresses, with a row for each frame.

use foldhash::HashMap;
use symarc_formats::{ErrorKind, Frame, Frames, Index};

use super::text::{TextColumn, TextColumnBuilder};
use crate::error::{Error, Result};
use crate::{AddressKind, Reason, Stack, Stop};

/// So many addresses are looked up between two looks at a [`Stop`], and only their answers are held.
pub(super) const BATCH_SIZE: usize = 1 << 16;

/// The frames at many addresses, in the order of those, and innermost first. All columns are equally long.
///
/// ```
/// use symarc::{AddressKind, FrameColumns, Index, Symbol, SymbolTable};
///
/// let index = Index::build(&SymbolTable::from_iter([Symbol::new("_Z5solvev", (16..32).into())]))?;
/// let frames = FrameColumns::of_index(&index, &[20, 40, 24], AddressKind::Instruction)?;
/// assert_eq!(frames.position, [0, 2]);
/// assert!(frames.function.texts().eq([b"solve()"]));
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameColumns {
    /// Which of the addresses the frame is at, from 0.
    pub position: Vec<u32>,
    /// How many frames are inlined into it there. It is 0 for the innermost.
    pub depth: Vec<u16>,
    /// The function, demangled.
    pub function: TextColumn,
    /// The source file, or empty.
    pub file: TextColumn,
    /// The line, or 0.
    pub line: Vec<u32>,
    /// The column, or 0.
    pub column: Vec<u32>,
    /// Lookups across binaries give an address without frames one row too. That has no function and
    /// no file, and it alone has the [name of its reason](Reason::name) here. An index has no such rows
    /// or column, since its only reason is that no symbol holds the address.
    pub reason: Option<TextColumn>,
}

impl FrameColumns {
    /// The frames at addresses of one binary. It is an error if there are over 2^32 of those.
    pub fn of_index(index: &Index, addresses: &[u64], kind: AddressKind) -> Result<Self, Error> {
        let (mut rows, mut known) = (FrameRows::default(), KnownTexts::default());
        for batch in batches(addresses) {
            let (first, batch) = batch?;
            let own = batch.iter().zip(first..).filter_map(|(&address, position)| {
                Some((kind.binary_address(address, 0, index.binary())?, position))
            });
            let (own, positions): (Vec<_>, Vec<_>) = own.unzip();
            for (frames, position) in index.lookup_all(&own).zip(positions) {
                rows.add_frames(position, frames, &mut known);
            }
        }
        rows.finish()
    }

    /// The frames at addresses of a process. `lookup_all` gets a batch of them at a time, and should be
    /// that of an [`Agent`](crate::Agent) or a [`Symbolizer`](crate::Symbolizer).
    pub fn of_process(
        addresses: &[u64],
        mut lookup_all: impl FnMut(&[u64]) -> Vec<Stack>,
    ) -> Result<Self, Error> {
        let mut rows = FrameRows::with_reasons();
        for batch in batches(addresses) {
            let (first, batch) = batch?;
            let stacks = lookup_all(batch);
            let mut known = KnownTexts::default();
            for (stack, position) in stacks.iter().zip(first..) {
                match stack.reason() {
                    Some(reason) => rows.add_reason(position, &reason),
                    None => rows.add_frames(position, stack.frames(), &mut known),
                }
            }
        }
        rows.finish()
    }
}

/// Each batch with the position of its first address, unless the work must end there.
fn batches(addresses: &[u64]) -> impl Iterator<Item = Result<(u32, &[u64])>> {
    addresses.chunks(BATCH_SIZE).enumerate().map(|(number, batch)| {
        Stop::check()?;
        as_position(addresses.len())?;
        Ok((as_position(number * BATCH_SIZE)?, batch))
    })
}

pub(super) fn as_position(number: usize) -> Result<u32> {
    let too_many = |_| Error::new(ErrorKind::Limit, "one call takes fewer than 2^32 addresses");
    number.try_into().map_err(too_many)
}

/// The codes of texts, by where those lie in memory. An index has each text once, so a name of
/// kilobytes is read only the first time. The lifetime sees to it that no other text takes its place.
#[derive(Default)]
pub(super) struct KnownTexts<'a> {
    functions: HashMap<*const [u8], i32>,
    files: HashMap<*const [u8], i32>,
    texts: std::marker::PhantomData<&'a [u8]>,
}

/// Columns that are being filled. The functions are still mangled.
#[derive(Default)]
pub(super) struct FrameRows {
    position: Vec<u32>,
    depth: Vec<u16>,
    function: TextColumnBuilder,
    file: TextColumnBuilder,
    line: Vec<u32>,
    column: Vec<u32>,
    reason: Option<TextColumnBuilder>,
}

impl FrameRows {
    pub(super) fn with_reasons() -> Self {
        Self { reason: Some(TextColumnBuilder::default()), ..Self::default() }
    }

    #[inline]
    pub(super) fn add_frames<'a>(
        &mut self,
        position: u32,
        frames: Frames<'a>,
        known: &mut KnownTexts<'a>,
    ) {
        for (Frame { function, file, line, column, .. }, depth) in frames.zip(0..) {
            let function =
                known.functions.entry(function).or_insert_with(|| self.function.code_of(function));
            self.function.codes.push(*function);
            let file = known.files.entry(file).or_insert_with(|| self.file.code_of(file));
            self.file.codes.push(*file);
            self.add_rest(position, depth, (line, column), None);
        }
    }

    pub(super) fn add_reason(&mut self, position: u32, reason: &Reason) {
        self.function.push(None);
        self.file.push(None);
        self.add_rest(position, 0, (0, 0), Some(reason));
    }

    #[inline]
    fn add_rest(&mut self, position: u32, depth: u16, place: (u32, u32), reason: Option<&Reason>) {
        self.position.push(position);
        self.depth.push(depth);
        self.line.push(place.0);
        self.column.push(place.1);
        if let Some(reasons) = &mut self.reason {
            reasons.push(reason.map(|reason| reason.name().as_bytes()));
        }
    }

    /// Puts the rows in the order of their addresses, of which there are `count`.
    pub(super) fn sort(&mut self, count: usize) {
        let mut first_rows = vec![0; count + 1];
        for &position in &self.position {
            first_rows[position as usize + 1] += 1;
        }
        for position in 0..count {
            first_rows[position + 1] += first_rows[position];
        }
        let row_of = |(&at, &depth): (&u32, &u16)| first_rows[at as usize] + usize::from(depth);
        let rows = Vec::from_iter(self.position.iter().zip(&self.depth).map(row_of));

        move_to(&rows, &mut self.position);
        move_to(&rows, &mut self.depth);
        move_to(&rows, &mut self.function.codes);
        move_to(&rows, &mut self.file.codes);
        move_to(&rows, &mut self.line);
        move_to(&rows, &mut self.column);
        self.reason.iter_mut().for_each(|reason| move_to(&rows, &mut reason.codes));
    }

    pub(super) fn finish(self) -> Result<FrameColumns> {
        // A lookup that was stopped has given that as its reason.
        Stop::check()?;
        let Self { position, depth, function, file, line, column, reason } = self;
        let (function, file) = (function.demangled()?.finish(), file.finish());
        let reason = reason.map(TextColumnBuilder::finish);
        Ok(FrameColumns { position, depth, function, file, line, column, reason })
    }
}

/// Moves each cell to its row.
fn move_to<T: Copy + Default>(rows: &[usize], cells: &mut Vec<T>) {
    let mut moved = vec![T::default(); cells.len()];
    rows.iter().zip(&*cells).for_each(|(&row, &cell)| moved[row] = cell);
    *cells = moved;
}
