//! Prints many answers in order, and shares the work among threads.
//!
//! A *piece* is a few answers that one thread turns into text. A *round* is as many pieces as are
//! worked on at once. It looks up their frames, spells the names and paths that are new, puts the
//! text together, and writes it.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;
use symarc::AddressRange;

use super::answer::Answer;
use super::piece_text::PieceText;
use super::speller::{Form, Gathered, SpelledFrame, Speller};
use super::threads::Threads;

/// Few enough that a piece's text stays in a core's cache.
const ANSWERS_PER_PIECE: usize = 64;
const PIECES_PER_ROUND: usize = 32;

/// Gives the answer at a position.
pub(super) type Answers<'a, 'f> = &'f (dyn Fn(usize) -> Answer<'a> + Sync);

pub(super) struct Printer {
    pub(super) speller: Speller,
    threads: Threads,
}

impl Printer {
    pub(super) fn new(speller: Speller) -> Self {
        Self { speller, threads: Threads::default() }
    }

    /// Prints the answers at positions below `count`, and says whether any of them has frames.
    pub(super) fn print<'a>(
        &mut self,
        count: usize,
        answers: Answers<'a, '_>,
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        let mut pieces = Vec::<Piece<'a>>::new();
        let mut is_any_found = false;
        for round_start in (0..count).step_by(ANSWERS_PER_PIECE * PIECES_PER_ROUND) {
            let piece_count = (count - round_start).div_ceil(ANSWERS_PER_PIECE);
            pieces.resize_with(piece_count.min(PIECES_PER_ROUND), Piece::default);
            self.speller.functions.forget_if_past_budget();
            self.speller.paths.forget_if_past_budget();

            self.for_each(&mut pieces, |(number, piece)| {
                let start = round_start + number * ANSWERS_PER_PIECE;
                piece.gather((start..count).take(ANSWERS_PER_PIECE).map(answers), &self.speller);
                Ok(())
            })?;

            let frames = pieces.iter().flat_map(|piece| &piece.frames);
            let gathered = pieces.iter().flat_map(|piece| &piece.answers);
            self.speller.learn(frames, gathered, &self.threads);

            self.for_each(&mut pieces, |(_, piece)| piece.spell(&self.speller))?;
            for piece in &pieces {
                piece.text.write_to(out, &self.speller.functions)?;
                is_any_found |= !piece.frames.is_empty();
            }
        }
        Ok(is_any_found)
    }

    /// Gives `work` each piece with its number.
    fn for_each<'a>(
        &self,
        pieces: &mut [Piece<'a>],
        work: impl Fn((usize, &mut Piece<'a>)) -> io::Result<()> + Send + Sync,
    ) -> io::Result<()> {
        match self.threads.pool_if(pieces.len() > 1) {
            Some(pool) => pool.install(|| pieces.par_iter_mut().enumerate().try_for_each(work)),
            None => pieces.iter_mut().enumerate().try_for_each(work),
        }
    }
}

/// Its buffers are used again in the next round.
#[derive(Default)]
struct Piece<'a> {
    answers: Vec<Answer<'a>>,
    /// For each of those, the place of its frames in `frames`, and its symbol.
    found: Vec<(Range<usize>, Option<AddressRange>)>,
    frames: Vec<SpelledFrame<'a>>,
    text: PieceText,
}

impl<'a> Piece<'a> {
    fn gather(&mut self, answers: impl Iterator<Item = Answer<'a>>, speller: &Speller) {
        self.answers.clear();
        self.found.clear();
        self.frames.clear();
        self.answers.extend(answers);
        let in_binaries = Vec::from_iter(self.answers.iter().filter_map(Answer::in_binary));
        let mut batch = symarc::Answer::frames_of_all(&in_binaries).into_iter();
        for answer in &self.answers {
            let frames =
                answer.in_binary().and_then(|_| batch.next()).unwrap_or_else(|| answer.frames());
            let start = self.frames.len();
            self.frames.extend(frames.map(|frame| SpelledFrame {
                frame,
                function: None,
                file: None,
            }));
            let symbol = matches!(speller.form, Form::Json).then(|| answer.symbol());
            self.found.push((start..self.frames.len(), symbol.flatten()));
        }
        // In a loop of their own, the searches wait for memory together.
        for SpelledFrame { frame, function, file } in &mut self.frames {
            (*function, *file) =
                (speller.functions.find(frame.function), speller.paths.find(frame.file));
        }
    }

    fn spell(&mut self, speller: &Speller) -> io::Result<()> {
        self.text.clear();
        for (answer, (frames, symbol)) in self.answers.iter().zip(&self.found) {
            let gathered =
                Gathered { answer, symbol: *symbol, frames: &self.frames[frames.clone()] };
            speller.write(gathered, &mut self.text)?;
        }
        Ok(())
    }
}
