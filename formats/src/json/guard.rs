//! Makes the checks that serde_json leaves out, by ending the text before a byte that fails one.
//!
//! serde_json limits nesting, but not in the values that it skips. It refuses raw control characters
//! in a string, but not in one that is read as bytes, as all of ours are. A block of zeros that a
//! crash left between two strings would then join them, and hide every symbol that it covers. And it
//! holds a string or a number of any length in memory.

use std::io::{self, Read};

use crate::cereal::{MAX_NESTING, MAX_VALUE_LENGTH};

/// Why a [`Guard`] gives no more text.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// More bytes were asked for than there are.
    End,
    TooDeep,
    TooLong,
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
        self.nesting.value_length += length;
        match self.nesting.pass(&buffer[..length]) {
            Ok(()) => {
                if self.nesting.value_length > MAX_VALUE_LENGTH {
                    self.stop = Some(Stop::TooLong);
                }
                Ok(length)
            }
            Err((position, stop)) => {
                self.stop = Some(stop);
                Ok(position)
            }
        }
    }
}

/// What is open at a place in the text.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    follows_backslash: bool,
    /// The bytes of the whole reads since one in which a value ended.
    value_length: usize,
}

impl Nesting {
    /// Moves past these bytes, or says at which of them the text must stop, and why.
    fn pass(&mut self, bytes: &[u8]) -> Result<(), (usize, Stop)> {
        if !self.in_string && bytes.contains(&b',') {
            self.value_length = 0;
        }
        let mut rest = bytes.iter();
        loop {
            if self.follows_backslash && rest.next().is_some() {
                self.follows_backslash = false;
            }
            let matters = if self.in_string { &MATTERS_IN_STRING } else { &MATTERS_OUTSIDE };
            let Some(&byte) = rest.find(|&&byte| matters[usize::from(byte)]) else { return Ok(()) };
            let position = bytes.len() - rest.len() - 1;
            match byte {
                b'"' => (self.in_string, self.value_length) = (!self.in_string, 0),
                b'\\' => self.follows_backslash = true,
                b'[' | b'{' if self.depth == MAX_NESTING => return Err((position, Stop::TooDeep)),
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => return Err((position, Stop::ControlCharacter(byte))),
            }
        }
    }
}

// With these tables, one load passes over most bytes.
static MATTERS_OUTSIDE: [bool; 256] = table_of(br#""[]{}"#);
static MATTERS_IN_STRING: [bool; 256] = {
    let (mut table, mut control) = (table_of(br#""\"#), 0);
    while control < 0x20 {
        table[control] = true;
        control += 1;
    }
    table
};

const fn table_of(mut bytes: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [byte, rest @ ..] = bytes {
        table[*byte as usize] = true;
        bytes = rest;
    }
    table
}
