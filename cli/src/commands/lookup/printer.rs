//! Prints many answers in order, and shares the work among threads.
//!
//! A *piece* is a few answers that one thread turns into text. A *round* is as many pieces as are
//! worked on at once. It looks up their frames, spells the names and paths that are new, puts the
//! text together, and writes it.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;
use symarc::Frame;

use super::answer::Answer;
use super::speller::Speller;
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

            self.for_each(&mut pieces, |(number, piece)| {
                let start = round_start + number * ANSWERS_PER_PIECE;
                piece.gather((start..count).take(ANSWERS_PER_PIECE).map(answers));
                Ok(())
            })?;

            let frames = pieces.iter().flat_map(|piece| &piece.frames);
            let gathered = pieces.iter().flat_map(|piece| &piece.answers);
            self.speller.learn(frames, gathered.map(|(answer, _)| answer), &self.threads);

            self.for_each(&mut pieces, |(_, piece)| piece.spell(&self.speller))?;
            for piece in &pieces {
                out.write_all(&piece.text)?;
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
    /// Each with the place of its frames in `frames`.
    answers: Vec<(Answer<'a>, Range<usize>)>,
    frames: Vec<Frame<'a>>,
    text: Vec<u8>,
}

impl<'a> Piece<'a> {
    fn gather(&mut self, answers: impl Iterator<Item = Answer<'a>>) {
        self.answers.clear();
        self.frames.clear();
        for answer in answers {
            let start = self.frames.len();
            self.frames.extend(answer.frames());
            self.answers.push((answer, start..self.frames.len()));
        }
    }

    fn spell(&mut self, speller: &Speller) -> io::Result<()> {
        self.text.clear();
        for (answer, frames) in &self.answers {
            speller.write(answer, &self.frames[frames.clone()], &mut self.text)?;
        }
        Ok(())
    }
}
