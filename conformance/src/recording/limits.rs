//! Bounds what one line of a file can make a reader hold in memory.

use std::io::{self, BufRead, Read};

/// The most bytes in a line or a frame.
pub(super) const MAX_BYTES: usize = 32 << 20;
/// The most JSON values in a line or a frame. A parsed value takes up to 500 bytes, however short its text is.
pub(super) const MAX_VALUES: usize = 200_000;
/// Both limits, for messages.
pub(super) const LIMITS: &str = "32 MiB or 200,000 JSON values";

/// Measures JSON text a byte at a time, without parsing it.
#[derive(Debug, Default)]
pub(super) struct Meter {
    pub bytes: usize,
    values: usize,
    /// How many objects and arrays are open.
    pub depth: usize,
    pub in_string: bool,
    after_backslash: bool,
}

impl Meter {
    pub fn add(&mut self, byte: u8) {
        self.bytes += 1;
        match byte {
            _ if self.after_backslash => self.after_backslash = false,
            b'\\' => self.after_backslash = self.in_string,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => {
                self.depth += 1;
                self.values += 1;
            }
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            b',' => self.values += 1,
            _ => {}
        }
    }

    pub fn is_over_limit(&self) -> bool {
        self.bytes >= MAX_BYTES || self.values > MAX_VALUES
    }
}

/// Passes a file on, with each line that is over a limit cut short there.
#[derive(Debug)]
pub(super) struct BoundedLines<R> {
    source: R,
    line: Vec<u8>,
    consumed: usize,
}

impl<R: BufRead> BoundedLines<R> {
    pub fn new(source: R) -> Self {
        Self { source, line: Vec::new(), consumed: 0 }
    }

    fn read_next_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.consumed = 0;
        self.source.by_ref().take(MAX_BYTES as u64).read_until(b'\n', &mut self.line)?;
        if self.line.len() <= MAX_VALUES {
            return Ok(());
        }
        let mut meter = Meter::default();
        let is_over_limit = |&byte: &u8| {
            meter.add(byte);
            meter.is_over_limit()
        };
        if let Some(end) = self.line.iter().position(is_over_limit) {
            if self.line.len() == MAX_BYTES && !self.line.ends_with(b"\n") {
                self.source.skip_until(b'\n')?;
            }
            self.line.truncate(end);
            self.line.push(b'\n');
        }
        Ok(())
    }
}

impl<R: BufRead> BufRead for BoundedLines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.line.len() {
            self.read_next_line()?;
        }
        Ok(&self.line[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl<R: BufRead> Read for BoundedLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}
