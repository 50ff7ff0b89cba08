//! How the agent starts another copy of itself.

use std::{env, ffi::OsStr, io, os::unix::ffi::OsStrExt, path::PathBuf, process::Command};

/// The program that contains the agent, and the arguments that make that program run as the agent.
#[derive(Clone, Debug)]
pub struct CurrentExe {
    program: PathBuf,
    prefix: &'static [&'static str],
}

impl CurrentExe {
    /// The running program. `prefix` is empty for `acp-fake-agent`, and a subcommand for a program that embeds it.
    pub fn new(prefix: &'static [&'static str]) -> io::Result<Self> {
        Ok(Self { program: env::current_exe()?, prefix })
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.prefix);
        command
    }

    /// A shell script that runs the agent with `args`, then the script's own arguments. It needs no environment variable.
    pub fn script(&self, args: &[impl AsRef<OsStr>]) -> Vec<u8> {
        let words = [self.program.as_os_str()].into_iter().chain(self.prefix.iter().map(OsStr::new));
        let words = words.chain(args.iter().map(AsRef::as_ref)).map(OsStrExt::as_bytes);
        let command = shlex::bytes::try_join(words).expect("arguments and paths hold no NUL");
        [b"#!/bin/sh\nexec ", &command[..], b" \"$@\"\n"].concat()
    }
}
