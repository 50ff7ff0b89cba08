//! The calls that differ between Linux and macOS.

#[cfg(target_os = "linux")]
pub(crate) use self::linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use self::portable::*;

#[cfg(target_os = "linux")]
mod linux {
    use std::{fs, io, os::fd::AsFd};

    use rustix::process::{Pid, Signal, getpid, kill_process, set_child_subreaper};

    struct Entry {
        pid: i32,
        parent: i32,
        /// It is on a CPU, in line for one, or waiting for the disk.
        working: bool,
    }

    /// The processes in `/proc`, or the threads in a process's `task` folder.
    fn table(folder: &str) -> Vec<Entry> {
        let entry = |entry: fs::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            // The command's name, which can hold anything, ends at the last parenthesis.
            let mut fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
            let working = matches!(fields.next()?, "R" | "D");
            Some(Entry { pid, parent: fields.next()?.parse().ok()?, working })
        };
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(entry).collect()
    }

    /// Makes this process the parent of any descendant whose own parent dies.
    pub(crate) fn adopt_orphans() -> io::Result<()> {
        Ok(set_child_subreaper(Some(getpid()))?)
    }

    /// Has a child killed when the thread that starts it dies, which passes on a SIGKILL.
    pub(crate) fn die_together(command: &mut std::process::Command) {
        let tie = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
        #[expect(unsafe_code, reason = "the setting has to be made between fork and exec")]
        // SAFETY: `tie` makes one system call, and neither allocates nor locks.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(command, tie)
        };
    }

    /// Kills this process's children. Theirs then become its own, so it is called until none is left.
    pub(crate) fn kill_children(_client: Pid) {
        let children = table("/proc").into_iter().filter(|entry| entry.parent == getpid().as_raw_pid());
        for pid in children.filter_map(|entry| Pid::from_raw(entry.pid)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    /// Has a pipe hold this many bytes. A refusal leaves the usual size.
    pub(crate) fn widen_pipe(pipe: impl AsFd, bytes: usize) {
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
    }

    /// Whether any thread of these processes or their descendants is running, as opposed to waiting for something.
    pub(crate) fn is_working(roots: impl Iterator<Item = u32>) -> bool {
        let mut open: Vec<_> = roots.collect();
        while let Some(pid) = open.pop() {
            for thread in table(&format!("/proc/{pid}/task")) {
                if thread.working {
                    return true;
                }
                // This is asked often, so its cost must not grow with the machine's other processes.
                let children = fs::read_to_string(format!("/proc/{pid}/task/{}/children", thread.pid));
                open.extend(children.unwrap_or_default().split_whitespace().flat_map(str::parse::<u32>));
            }
        }
        false
    }
}

/// Without a subreaper, only the client's process group can be found. Agents end by themselves when the run does.
#[cfg(not(target_os = "linux"))]
mod portable {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    pub(crate) fn adopt_orphans() -> std::io::Result<()> {
        Ok(())
    }

    /// The child only sees its stdin and stdout close.
    pub(crate) fn die_together(_: &mut std::process::Command) {}

    pub(crate) fn kill_children(client: Pid) {
        let _ = kill_process_group(client, Signal::KILL).or_else(|_| kill_process(client, Signal::KILL));
    }

    pub(crate) fn widen_pipe(_: impl std::os::fd::AsFd, _bytes: usize) {}

    pub(crate) fn is_working(_: impl Iterator<Item = u32>) -> bool {
        false
    }
}
