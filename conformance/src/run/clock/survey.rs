//! Decides whether the client is only waiting.
//!
//! Threads are read one after another, so finding each asleep proves little: one may wake another and fall asleep in
//! between. A survey therefore reads the scheduler's counters of all threads before and after. If none changed, no thread
//! ran, and all were asleep at one moment. From then on, only a timer or something outside can wake one.

use std::{
    collections::HashMap,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::Duration,
};

use acp_fake_agent::trace;

use super::{
    Obstacle, Survey, Unreached,
    processes::{self, Process, Role, Stat},
    shared_file::{Published, SharedFile},
    system_call::Blocked,
};

#[derive(Debug)]
pub(super) struct Surveyor {
    shared_file: PathBuf,
    /// The processes that have the library, each with its `Stat::image`, because a process's mappings are slow to read.
    reached: HashMap<u32, [u64; 4]>,
}

impl Surveyor {
    pub fn new(shared_file: &Path) -> Self {
        Self { shared_file: shared_file.into(), reached: HashMap::new() }
    }

    /// The client's processes that had the library in the last survey.
    pub fn reached(&self) -> Vec<u32> {
        self.reached.keys().copied().collect()
    }

    pub fn survey(
        &mut self,
        roots: &[u32],
        ignored: &[u32],
        file: &SharedFile,
        offset: Duration,
    ) -> io::Result<Survey> {
        let before = match processes::tree(roots, ignored) {
            Err(error) if processes::is_gone(&error) => return Ok(Survey::Working),
            tree => tree?,
        };
        self.reached.retain(|&pid, _| before.iter().any(|process| process.pid == pid && process.role == Role::Client));
        let published = file.read()?;
        let (mut timers, mut unreached) = (Vec::new(), None);
        for process in &before {
            let stat = match process.stat(process.pid) {
                Err(error) if processes::is_gone(&error) => return Ok(Survey::Working),
                stat => stat?,
            };
            let obstacle = match self.inspect(process, &stat, &published, trace::now() + offset) {
                Ok(State::Working) => return Ok(Survey::Working),
                Ok(State::Waiting(timer)) => {
                    timers.extend(timer);
                    continue;
                }
                Ok(State::Unreached(obstacle)) => obstacle,
                Err(error) if processes::is_gone(&error) => return Ok(Survey::Working),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Obstacle::Hidden,
                Err(error) => return Err(error),
            };
            unreached.get_or_insert(Unreached { process: stat.name, obstacle });
        }
        let next_timer = timers.into_iter().min();
        let nothing_ran = processes::tree(roots, ignored).is_ok_and(|after| after == before);
        if !nothing_ran || next_timer.is_some_and(|timer| timer <= trace::now() + offset) {
            return Ok(Survey::Working);
        }
        Ok(unreached.map_or(Survey::Waiting { next_timer, has_connected: published.has_connected }, Survey::Unreached))
    }

    fn inspect(&mut self, process: &Process, stat: &Stat, published: &Published, now: Duration) -> io::Result<State> {
        match stat.state {
            'Z' => return inspect_exited(process),
            'S' => {}
            _ => return Ok(State::Working),
        }
        let descriptors = if process.role == Role::Client { process.descriptors()? } else { Vec::new() };
        processes::deliver_terminal_input(&descriptors);
        let mut waits = Vec::new();
        for thread in &process.threads {
            if process.stat(thread.tid)?.state != 'S' {
                return Ok(State::Working);
            }
            match process.blocked(thread.tid)? {
                Blocked::Briefly => return Ok(State::Working),
                _ if !thread.is_counted() => return Ok(State::Unreached(Obstacle::Hidden)),
                blocked => waits.push((thread.tid, blocked)),
            }
        }
        if process.role != Role::Client {
            return Ok(State::Waiting(None));
        }

        if !self.has_library(process, stat)? {
            // A wrapper that only waits for its child has no use for the time, unless it expects an alarm.
            if stat.catches_alarm || !matches!(waits[..], [(_, Blocked::OnChild)]) {
                return Ok(State::Unreached(Obstacle::NoLibrary));
            }
        }
        let has_alarm = published.alarms.get(&process.pid).is_some_and(|&alarm| alarm > now);
        if has_alarm || process.has_kernel_timer(&descriptors)? {
            return Ok(State::Unreached(Obstacle::KernelTimer));
        }
        let is_socket = |wanted| {
            let target = descriptors.iter().find(|(fd, _)| u64::from(*fd) == wanted);
            target.is_some_and(|(_, target)| target.as_os_str().as_bytes().starts_with(b"socket:"))
        };
        let mut timers = Vec::new();
        for (tid, blocked) in waits {
            match (blocked, published.waits.get(&(process.pid, tid))) {
                (Blocked::Timed, Some(wait)) => timers.push(wait.deadline),
                (Blocked::Timed | Blocked::Unknown, _) => return Ok(State::Unreached(Obstacle::UnknownWait)),
                (Blocked::Reading(fd), _) if published.socket_timeouts && is_socket(fd) => {
                    return Ok(State::Unreached(Obstacle::KernelTimer));
                }
                _ => {}
            }
        }
        Ok(State::Waiting(timers.into_iter().min()))
    }

    fn has_library(&mut self, process: &Process, stat: &Stat) -> io::Result<bool> {
        let has_library =
            self.reached.get(&process.pid) == Some(&stat.image) || process.has_mapped(&self.shared_file)?;
        if has_library {
            self.reached.insert(process.pid, stat.image);
        } else {
            self.reached.remove(&process.pid);
        }
        Ok(has_library)
    }
}

/// Looks at a process whose main thread has exited. Its other threads are exiting too, or, rarely, carry on.
fn inspect_exited(process: &Process) -> io::Result<State> {
    let mut state = State::Waiting(None);
    for thread in process.threads.iter().filter(|thread| thread.tid != process.pid) {
        if process.stat(thread.tid)?.state != 'S' {
            return Ok(State::Working);
        }
        state = State::Unreached(Obstacle::Hidden);
    }
    Ok(state)
}

/// What one process is doing.
enum State {
    Working,
    Unreached(Obstacle),
    /// With its earliest timer.
    Waiting(Option<Duration>),
}
