//! The library's side of the shared file.

use core::{
    ffi::{CStr, c_void},
    ptr::{null, null_mut},
    sync::atomic::{AtomicPtr, Ordering::SeqCst},
};

use crate::{
    layout::{SUFFIX, Shared, Slot},
    sys::{self, system_call},
};

static SHARED: AtomicPtr<Shared> = AtomicPtr::new(null_mut());

/// Maps the file that lies beside the library, so that `LD_PRELOAD` is the only variable a process has to inherit.
pub extern "C" fn attach() {
    const AT_FDCWD: i64 = -100;
    const READ_WRITE_CLOEXEC: i64 = 0o2_000_002;
    const PROT_READ_WRITE: i64 = 3;
    const MAP_SHARED: i64 = 1;

    let mut info = [null(); 4];
    // SAFETY: `info` has the size of `Dl_info`, whose path ends with a NUL and lives as long as the library.
    let library = unsafe {
        if sys::dladdr(&raw const SHARED as *const c_void, &mut info) == 0 || info[0].is_null() {
            return;
        }
        CStr::from_ptr(info[0]).to_bytes()
    };
    let mut path = [0; 4096];
    if library.len() + SUFFIX.len() >= path.len() {
        return;
    }
    for (place, byte) in path.iter_mut().zip(library.iter().chain(SUFFIX.as_bytes())) {
        *place = *byte;
    }
    // SAFETY: `path` ends with a NUL, and the kernel chooses an unused address.
    unsafe {
        let file = system_call(sys::OPENAT, [AT_FDCWD, path.as_ptr() as i64, READ_WRITE_CLOEXEC]);
        if file < 0 {
            return;
        }
        let address = system_call(sys::MMAP, [0, size_of::<Shared>() as i64, PROT_READ_WRITE, MAP_SHARED, file]);
        system_call(sys::CLOSE, [file]);
        if address > 0 {
            SHARED.store(address as *mut Shared, SeqCst);
        }
    }
}

pub fn shared() -> Option<&'static Shared> {
    // SAFETY: the mapping is never removed, and holds only atomic integers.
    unsafe { SHARED.load(SeqCst).as_ref() }
}

/// How far the clocks are ahead, in nanoseconds.
pub fn offset() -> i64 {
    let Some(Shared { header, .. }) = shared() else { return 0 };
    loop {
        let jumps = header.jumps.load(SeqCst);
        let offset = header.offsets[jumps as usize % 2].load(SeqCst);
        if header.jumps.load(SeqCst) == jumps {
            return offset;
        }
    }
}

/// The shifted monotonic clock.
pub fn now() -> i64 {
    sys::real_time(sys::MONOTONIC) + offset()
}

/// The value of `Slot::owner` for this process's alarm.
pub fn this_process() -> u64 {
    // SAFETY: the call has no arguments.
    (unsafe { system_call(sys::GETPID, []) } as u64) << 32
}

/// The value of `Slot::owner` for this thread's waits.
pub fn this_thread() -> u64 {
    // SAFETY: the call has no arguments.
    this_process() | unsafe { system_call(sys::GETTID, []) } as u64
}

impl Shared {
    pub fn claim(&self, owner: u64) -> Option<&Slot> {
        let take = |slot: &Slot| slot.owner.compare_exchange(0, owner, SeqCst, SeqCst).is_ok();
        let (index, slot) = self.slots.iter().enumerate().find(|(_, slot)| take(slot))?;
        self.header.used.fetch_max(index as u64 + 1, SeqCst);
        Some(slot)
    }

    pub fn slots_of(&self, owner: u64) -> impl Iterator<Item = &Slot> {
        let used = self.header.used.load(SeqCst) as usize;
        self.slots.iter().take(used).filter(move |slot| slot.owner.load(SeqCst) == owner)
    }
}

impl Slot {
    pub fn release(&self) {
        self.deadline.store(0, SeqCst);
        self.owner.store(0, SeqCst);
    }
}
