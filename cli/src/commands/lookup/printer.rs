//! Prints many answers in order, and shares the work among threads.
//!
//! A *piece* is a few answers that one thread turns into text. A *round* is as many pieces as are
//! worked on at once; their text is written before the next round starts.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use symarc::Frame;

use super::answer::{Answer, Style};

/// Few enough that a piece's text stays in a core's cache.
const ANSWERS_PER_PIECE: usize = 64;
const PIECES_PER_ROUND: usize = 32;

/// Gives the answer at a position.
pub(super) type Answers<'a, 'f> = &'f (dyn Fn(usize) -> Answer<'a> + Sync);

pub(super) struct Printer {
    style: Style,
    /// They are started when there is first enough work. It holds `None` if the system refuses.
    threads: OnceCell<Option<ThreadPool>>,
}

impl Printer {
    pub(super) fn new(style: Style) -> Self {
        Self { style, threads: OnceCell::new() }
    }

    /// Prints the answers at positions below `count`, and says whether any of them has frames.
    pub(super) fn print<'a>(
        &self,
        count: usize,
        answers: Answers<'a, '_>,
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        let mut pieces = Vec::<Piece<'a>>::new();
        let mut is_any_found = false;
        for round_start in (0..count).step_by(ANSWERS_PER_PIECE * PIECES_PER_ROUND) {
            let piece_count = (count - round_start).div_ceil(ANSWERS_PER_PIECE);
            pieces.resize_with(piece_count.min(PIECES_PER_ROUND), Piece::default);

            let style = &self.style;
            let fill = |(number, piece): (usize, &mut Piece<'a>)| {
                let start = round_start + number * ANSWERS_PER_PIECE;
                piece.gather((start..count).take(ANSWERS_PER_PIECE).map(answers));
                piece.spell(style)
            };
            match self.threads_for(pieces.len()) {
                Some(threads) => {
                    threads.install(|| pieces.par_iter_mut().enumerate().try_for_each(fill))?
                }
                None => pieces.iter_mut().enumerate().try_for_each(fill)?,
            }

            for piece in &pieces {
                out.write_all(&piece.text)?;
                is_any_found |= !piece.frames.is_empty();
            }
        }
        Ok(is_any_found)
    }

    fn threads_for(&self, piece_count: usize) -> Option<&ThreadPool> {
        // One address on a pipe should not wait for threads to start.
        if piece_count == 1 {
            return None;
        }
        self.threads.get_or_init(|| ThreadPoolBuilder::new().build().ok()).as_ref()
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
    /// Looks up all the frames before any is spelled, so that their cache misses overlap.
    fn gather(&mut self, answers: impl Iterator<Item = Answer<'a>>) {
        self.answers.clear();
        self.frames.clear();
        for mut answer in answers {
            let start = self.frames.len();
            self.frames.extend(&mut answer.frames);
            self.answers.push((answer, start..self.frames.len()));
        }
    }

    fn spell(&mut self, style: &Style) -> io::Result<()> {
        self.text.clear();
        for (answer, frames) in &self.answers {
            style.write(answer, &self.frames[frames.clone()], &mut self.text)?;
        }
        Ok(())
    }
}
