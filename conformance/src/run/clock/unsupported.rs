//! The controller on systems that have no virtual clock. No value of it exists.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::Path,
    time::Duration,
};

use super::{Survey, Unavailable};

#[derive(Debug)]
pub(crate) enum Clock {}

impl Clock {
    pub fn new(_scratch: &Path) -> Result<Self, Unavailable> {
        Err(Unavailable::Platform)
    }

    pub fn env(&self, _preloaded: Option<&OsStr>) -> (String, OsString) {
        match *self {}
    }

    pub fn file(&self) -> &Path {
        match *self {}
    }

    pub fn now(&self) -> Duration {
        match *self {}
    }

    pub fn survey(&mut self, _roots: &[u32], _ignored: &[u32]) -> io::Result<Survey> {
        match *self {}
    }

    pub fn skip(&mut self, _skipped: Duration) -> io::Result<()> {
        match *self {}
    }
}
