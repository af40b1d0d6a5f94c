//! Jitdump files, built by hand from perf's specification.

/// A file, which starts with its header.
#[derive(Debug)]
pub struct Jitdump {
    /// All of it so far.
    pub bytes: Vec<u8>,
    is_big_endian: bool,
}

impl Jitdump {
    /// `padding` is the header's unused field.
    pub fn new(is_big_endian: bool, padding: u32) -> Self {
        let mut file = Self { bytes: Vec::new(), is_big_endian };
        let head =
            [0x4A69_5444, 1, 40, 62, padding.into(), 4242].map(|field| file.number(field, 4));
        file.bytes = [head.concat(), vec![0; 16]].concat();
        file
    }

    /// Adds a function.
    #[must_use]
    pub fn load(self, address: u64, size: u64, name: &str) -> Self {
        let fields = [0, address, address, size, 0].map(|field| self.number(field, 8)).concat();
        self.record(0, &[&fields, name.as_bytes(), b"\0", &vec![0x90; size as usize]].concat())
    }

    /// Adds the lines of the function that comes next, each as an address, a line and a file.
    #[must_use]
    pub fn lines(self, function: u64, lines: &[(u64, u64, &[u8])]) -> Self {
        let mut body = [function, lines.len() as u64].map(|field| self.number(field, 8)).concat();
        for &(address, line, file) in lines {
            body.extend(
                [self.number(address, 8), self.number(line, 4), self.number(3, 4)].concat(),
            );
            body.extend([file, b"\0"].concat());
        }
        self.record(2, &body)
    }

    /// Moves a function.
    #[must_use]
    pub fn moved(self, from: u64, to: u64) -> Self {
        let fields = [0, to, from, to, 0, 0].map(|field| self.number(field, 8));
        self.record(1, &fields.concat())
    }

    /// Adds any record. Its timestamp is its offset.
    #[must_use]
    pub fn record(mut self, kind: u64, body: &[u8]) -> Self {
        let (size, time) = (16 + body.len() as u64, self.bytes.len() as u64);
        let head = [self.number(kind, 4), self.number(size, 4), self.number(time, 8)].concat();
        self.bytes.extend([&head, body].concat());
        self
    }

    fn number(&self, value: u64, size: usize) -> Vec<u8> {
        match self.is_big_endian {
            true => value.to_be_bytes()[8 - size..].to_vec(),
            false => value.to_le_bytes()[..size].to_vec(),
        }
    }
}
