//! Reads processes and threads from `/proc`.

use std::{
    fs::{self, File},
    io::{self, Read},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
};

use super::system_call::Blocked;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Root,
    Client,
    Ignored,
}

#[derive(Debug, PartialEq)]
pub(super) struct Process {
    pub pid: u32,
    pub role: Role,
    pub threads: Vec<Thread>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Thread {
    pub tid: u32,
    /// The scheduler's counters, which change whenever the thread gets or leaves a processor.
    counters: String,
}

/// The fields of a `stat` file that matter here.
#[derive(Debug)]
pub(super) struct Stat {
    pub name: String,
    pub state: char,
    pub catches_alarm: bool,
    /// The start time, and the addresses of the code and the stack. These change with a new process or an `exec`.
    pub image: [u64; 4],
}

/// Reads a file with fewer system calls than `fs::read`, which asks for a size that `/proc` does not know.
fn read(path: String) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(512);
    File::open(path)?.take(u64::MAX).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn numbers_in(folder: String) -> io::Result<Vec<u32>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    Ok(names.iter().filter_map(|name| name.to_str()?.parse().ok()).collect())
}

/// Whether the error says that a process, a thread or a descriptor no longer exists.
pub(super) fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound || error.raw_os_error() == Some(libc::ESRCH)
}

/// The roots that still exist, and their descendants.
pub(super) fn tree(roots: &[u32], ignored: &[u32]) -> io::Result<Vec<Process>> {
    let mut processes = Vec::new();
    let mut open: Vec<_> = roots.iter().map(|&pid| (pid, Role::Root)).collect();
    while let Some((pid, role)) = open.pop() {
        let tids = match numbers_in(format!("/proc/{pid}/task")) {
            Err(error) if role == Role::Root && is_gone(&error) => continue,
            tids => tids?,
        };
        let mut threads = Vec::new();
        for tid in tids {
            threads.push(Thread { tid, counters: read(format!("/proc/{pid}/task/{tid}/schedstat"))? });
            for child in read(format!("/proc/{pid}/task/{tid}/children"))?.split_whitespace().flat_map(str::parse) {
                let is_ignored = role == Role::Ignored || ignored.contains(&child);
                open.push((child, if is_ignored { Role::Ignored } else { Role::Client }));
            }
        }
        processes.push(Process { pid, role, threads });
    }
    Ok(processes)
}

impl Thread {
    /// Some kernels keep the counters at zero.
    pub fn is_counted(&self) -> bool {
        !self.counters.starts_with("0 0 0")
    }
}

impl Process {
    pub fn stat(&self, tid: u32) -> io::Result<Stat> {
        let text = read(format!("/proc/{}/task/{tid}/stat", self.pid))?;
        let parse = || {
            // The name can hold anything, and ends at the last parenthesis.
            let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
            let fields: Vec<_> = rest.split_whitespace().collect();
            // Fields are numbered as in proc(5), where the state is the third.
            let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
            Some(Stat {
                name: name.into(),
                state: fields.first()?.chars().next()?,
                catches_alarm: field(34)? & (1 << (libc::SIGALRM - 1)) != 0,
                image: [field(22)?, field(26)?, field(27)?, field(28)?],
            })
        };
        parse().ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    pub fn blocked(&self, tid: u32) -> io::Result<Blocked> {
        Ok(Blocked::parse(&read(format!("/proc/{}/task/{tid}/syscall", self.pid))?))
    }

    pub fn has_mapped(&self, file: &Path) -> io::Result<bool> {
        let maps = fs::read(format!("/proc/{}/maps", self.pid))?;
        Ok(maps.split(|&byte| byte == b'\n').any(|line| line.ends_with(file.as_os_str().as_bytes())))
    }

    /// Each open descriptor, and what it leads to.
    pub fn descriptors(&self) -> io::Result<Vec<(u32, PathBuf)>> {
        let target = |fd| Ok((fd, fs::read_link(format!("/proc/{}/fd/{fd}", self.pid))?));
        numbers_in(format!("/proc/{}/fd", self.pid))?.into_iter().map(target).collect()
    }

    /// Whether the process has a timer from `timer_create`, or an armed `timerfd`.
    pub fn has_kernel_timer(&self, descriptors: &[(u32, PathBuf)]) -> io::Result<bool> {
        for (fd, _) in descriptors.iter().filter(|(_, target)| target.as_os_str() == "anon_inode:[timerfd]") {
            let info = read(format!("/proc/{}/fdinfo/{fd}", self.pid))?;
            if !(info.contains("it_value: (0, 0)") && info.contains("it_interval: (0, 0)")) {
                return Ok(true);
            }
        }
        Ok(!read(format!("/proc/{}/timers", self.pid))?.is_empty())
    }
}

/// Makes typed input wake its reader now.
///
/// A write to a pipe or a Unix socket wakes the reader before it returns. A terminal leaves that to a kernel thread, and
/// polling the terminal waits for that thread.
pub(super) fn deliver_terminal_input(descriptors: &[(u32, PathBuf)]) {
    let mut terminals: Vec<_> = descriptors.iter().map(|(_, target)| target).collect();
    terminals.retain(|target| target.starts_with("/dev/pts") && !target.ends_with("ptmx"));
    terminals.dedup();
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    // A terminal that cannot be opened has been hung up, and gets no more input.
    for terminal in terminals.into_iter().flat_map(|path| rustix::fs::open(path, flags, Mode::empty())) {
        let _ = poll(&mut [PollFd::new(&terminal, PollFlags::IN)], Some(&Timespec::default()));
    }
}
