//! The frames at many addresses, with a row for each frame.

use std::marker::PhantomData;

use foldhash::HashMap;
use symarc_formats::{ErrorKind, Frame, Frames};

use super::text::{TextColumn, TextColumnBuilder};
use crate::error::{Error, Result};
use crate::{Reason, Stop};

/// Where lookups may read, so many are done at once. That is enough to see that a binary is best read
/// whole, and only their answers are held.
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

/// One frame, or an address that has none.
pub(super) struct Row<'a> {
    position: u32,
    depth: u16,
    line: u32,
    column: u32,
    /// Its mangled function and its file, or else the name of its reason.
    texts: Result<(&'a [u8], &'a [u8]), &'static str>,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn of_frames(position: u32, frames: Frames<'a>) -> impl Iterator<Item = Self> {
        frames.zip(0..).map(move |(Frame { function, file, line, column, .. }, depth)| Self {
            position,
            depth,
            line,
            column,
            texts: Ok((function, file)),
        })
    }

    pub(super) fn of_reason(position: u32, reason: &Reason) -> Self {
        Self { position, depth: 0, line: 0, column: 0, texts: Err(reason.name()) }
    }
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
    texts: PhantomData<&'a [u8]>,
}

/// Columns that are being filled. The functions are still mangled.
#[derive(Default)]
pub(super) struct FrameColumnsBuilder {
    position: Vec<u32>,
    depth: Vec<u16>,
    function: TextColumnBuilder,
    file: TextColumnBuilder,
    line: Vec<u32>,
    column: Vec<u32>,
    reason: Option<TextColumnBuilder>,
}

impl FrameColumnsBuilder {
    pub(super) fn with_reasons() -> Self {
        Self { reason: Some(TextColumnBuilder::default()), ..Self::default() }
    }

    /// It fills one column after another. In such short loops, several lookups of texts wait for memory
    /// at once.
    pub(super) fn add<'a>(&mut self, rows: &[Row<'a>], known: &mut KnownTexts<'a>) {
        self.position.extend(rows.iter().map(|row| row.position));
        self.depth.extend(rows.iter().map(|row| row.depth));
        self.line.extend(rows.iter().map(|row| row.line));
        self.column.extend(rows.iter().map(|row| row.column));
        let texts = || rows.iter().map(|row| row.texts.ok());
        add_texts(&mut self.function, texts().map(|it| Some(it?.0)), &mut known.functions);
        add_texts(&mut self.file, texts().map(|it| Some(it?.1)), &mut known.files);
        if let Some(reasons) = &mut self.reason {
            rows.iter().for_each(|row| reasons.push(row.texts.err().map(str::as_bytes)));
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

fn add_texts<'a>(
    column: &mut TextColumnBuilder,
    texts: impl Iterator<Item = Option<&'a [u8]>>,
    known: &mut HashMap<*const [u8], i32>,
) {
    for text in texts {
        let code_of = |text: &[u8]| *known.entry(text).or_insert_with(|| column.code_of(text));
        let code = text.map_or(TextColumn::MISSING, code_of);
        column.codes.push(code);
    }
}

/// Moves each cell to its row.
fn move_to<T: Copy + Default>(rows: &[usize], cells: &mut Vec<T>) {
    let mut moved = vec![T::default(); cells.len()];
    rows.iter().zip(&*cells).for_each(|(&row, &cell)| moved[row] = cell);
    *cells = moved;
}
