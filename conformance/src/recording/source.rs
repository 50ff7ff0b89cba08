//! Reads a trace or a plain log, one record at a time.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use acp_fake_agent::trace::{self, Reader, Record};

use super::log::Log;

/// Why a file could not be used. The text names the file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

/// What kind of file the records come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A trace.
    Trace,
    /// One JSON-RPC frame a line. It has no times, directions, boundaries or processes, so those are made up.
    Log,
}

#[derive(Debug)]
enum Records {
    Trace(Reader<BufReader<File>>),
    Log(Box<Log<BufReader<File>>>),
}

/// The records of a file.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    records: Records,
    is_empty: bool,
}

impl Source {
    /// Opens a file, and tells by its first line what it is.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || {
            let mut file = BufReader::with_capacity(256 << 10, File::open(path)?);
            Ok(match is_trace(file.fill_buf()?) {
                true => Records::Trace(Reader::new(file)),
                false => Records::Log(Box::new(Log::new(file))),
            })
        };
        let records = open().map_err(|cause: io::Error| Error { path: path.into(), cause: cause.to_string() })?;
        Ok(Self { path: path.into(), records, is_empty: true })
    }

    /// What kind of file it is.
    pub fn origin(&self) -> Origin {
        match self.records {
            Records::Trace(_) => Origin::Trace,
            Records::Log(_) => Origin::Log,
        }
    }

    /// What was passed over so far, in sentences.
    pub fn remarks(&self) -> Vec<String> {
        let (cut, foreign) = match &self.records {
            Records::Trace(reader) => (reader.cut_lines(), 0),
            Records::Log(log) => (log.cut, log.foreign),
        };
        let counts = [
            (cut, "lines cut short, as by a crash, and passed over"),
            (foreign, "lines that are no frames, passed over"),
        ];
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}")).collect()
    }

    pub(super) fn error(&self, cause: impl ToString) -> Error {
        Error { path: self.path.clone(), cause: cause.to_string() }
    }
}

fn is_trace(head: &[u8]) -> bool {
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let first = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    head.starts_with(br#"{"t":"#) || serde_json::from_slice::<Record>(first).is_ok()
}

impl Iterator for Source {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = match &mut self.records {
            Records::Trace(reader) => reader.next(),
            Records::Log(log) => log.next().map(|record| record.map_err(trace::Error::Io)),
        };
        match (std::mem::take(&mut self.is_empty), next) {
            (true, None) => Some(Err(self.error("there is no trace record or JSON-RPC frame in it"))),
            (_, next) => next.map(|record| record.map_err(|cause| self.error(cause))),
        }
    }
}
