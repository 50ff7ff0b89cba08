//! The runner's side of the file that it shares with the library.

use std::{
    collections::HashMap,
    fs::File,
    io,
    mem::offset_of,
    os::unix::fs::FileExt,
    path::Path,
    sync::atomic::{Ordering, fence},
    time::Duration,
};

use super::layout::{Header, SLOTS, Shared, Slot};

/// A century. The library adds the offset to the wall clock, in nanoseconds that have to fit 63 bits.
const MAX_OFFSET: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

#[derive(Debug)]
pub(super) struct SharedFile(File);

/// What the client's processes have published. Entries outlive a process that was killed.
#[derive(Debug, Default)]
pub(super) struct Published {
    /// By process id and thread id.
    pub waits: HashMap<(u32, u32), Wait>,
    /// When each process's alarm goes off.
    pub alarms: HashMap<u32, Duration>,
    pub socket_timeouts: bool,
    pub has_connected: bool,
}

#[derive(Debug)]
pub(super) struct Wait {
    pub deadline: Duration,
    began: Duration,
    /// The offset when the wait began.
    pub offset: Duration,
}

impl SharedFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create_new(true).open(path)?;
        // With a sparse file, a full disk would crash the client when it first wrote to the mapping.
        file.write_all_at(&vec![0; size_of::<Shared>()], 0)?;
        Ok(Self(file))
    }

    /// `jumps` is one more than in the last call.
    pub fn write_offset(&self, jumps: u8, offset: Duration) -> io::Result<()> {
        if offset > MAX_OFFSET {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the clock cannot jump more than 100 years"));
        }
        let position = offset_of!(Header, offsets) + usize::from(jumps % 2) * 8;
        self.0.write_all_at(&(offset.as_nanos() as u64).to_ne_bytes(), position as u64)?;
        fence(Ordering::SeqCst);
        self.0.write_all_at(&u64::from(jumps).to_ne_bytes(), offset_of!(Header, jumps) as u64)?;
        fence(Ordering::SeqCst);
        Ok(())
    }

    pub fn read(&self) -> io::Result<Published> {
        let mut header = [0; size_of::<Header>()];
        self.0.read_exact_at(&mut header, 0)?;
        let used = (word(&header, offset_of!(Header, used)) as usize).min(SLOTS);
        let mut slots = vec![0; used * size_of::<Slot>()];
        self.0.read_exact_at(&mut slots, offset_of!(Shared, slots) as u64)?;

        let socket_timeouts = word(&header, offset_of!(Header, socket_timeouts)) != 0;
        let has_connected = word(&header, offset_of!(Header, has_connected)) != 0;
        let mut published = Published { socket_timeouts, has_connected, ..Published::default() };
        for slot in slots.chunks_exact(size_of::<Slot>()) {
            let time = |position| Duration::from_nanos(word(slot, position));
            let owner = word(slot, offset_of!(Slot, owner));
            let (pid, tid) = ((owner >> 32) as u32, owner as u32);
            let (deadline, began) = (time(offset_of!(Slot, deadline)), time(offset_of!(Slot, began)));
            if deadline.is_zero() {
                continue;
            }
            if tid == 0 {
                published.alarms.insert(pid, deadline);
            } else if published.waits.get(&(pid, tid)).is_none_or(|other| other.began < began) {
                published.waits.insert((pid, tid), Wait { deadline, began, offset: time(offset_of!(Slot, offset)) });
            }
        }
        Ok(published)
    }
}

fn word(bytes: &[u8], position: usize) -> u64 {
    u64::from_ne_bytes(std::array::from_fn(|index| bytes[position + index]))
}
