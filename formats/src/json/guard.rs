//! Makes the checks that serde_json leaves out, by ending the text before a byte that fails one.
//!
//! serde_json limits nesting, but not in the values that it skips. It refuses raw control characters
//! in a string, but not in one that is read as bytes, as all of ours are. A block of zeros that a
//! crash left between two strings would then join them, and hide every symbol that it covers.

use std::io::{self, Read};

use crate::cereal::MAX_NESTING;

/// Why a [`Guard`] gives no more text.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// More bytes were asked for than there are.
    End,
    TooDeep,
    ControlCharacter(u8),
}

pub(super) struct Guard<'a> {
    text: &'a mut dyn Read,
    nesting: Nesting,
    pub(super) stop: Option<Stop>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(text: &'a mut dyn Read) -> Self {
        Self { text, nesting: Nesting::default(), stop: None }
    }
}

impl Read for Guard<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.is_some() {
            return Ok(0);
        }
        let length = self.text.read(buffer)?;
        if length == 0 {
            self.stop = Some(Stop::End);
        }
        // A local copy stays in registers.
        let mut nesting = self.nesting;
        for (position, &byte) in buffer[..length].iter().enumerate() {
            if let Err(stop) = nesting.pass(byte) {
                self.stop = Some(stop);
                return Ok(position);
            }
        }
        self.nesting = nesting;
        Ok(length)
    }
}

/// What is open at a place in the text.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    follows_backslash: bool,
}

impl Nesting {
    #[inline]
    fn pass(&mut self, byte: u8) -> Result<(), Stop> {
        match byte {
            _ if self.follows_backslash => self.follows_backslash = false,
            _ if !MATTERS[usize::from(byte)] => {}
            b'\\' => self.follows_backslash = true,
            b'"' => self.in_string = !self.in_string,
            ..b' ' if self.in_string => return Err(Stop::ControlCharacter(byte)),
            _ if self.in_string => {}
            b'[' | b'{' if self.depth == MAX_NESTING => return Err(Stop::TooDeep),
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        Ok(())
    }
}

/// One load passes over most bytes.
static MATTERS: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, ..b' ' | b'"' | b'\\' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    table
};
