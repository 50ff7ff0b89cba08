//! The file that the runner and the library share. Both compile this module.
//!
//! The library maps the file, and the runner reads and writes it with ordinary calls. Times are nanoseconds of the
//! shifted monotonic clock. The fake agent knows the first three fields too.

use core::sync::atomic::{AtomicI64, AtomicU64};

/// The shared file is the library's path plus this.
pub const SUFFIX: &str = ".state";

/// SIGURG interrupts a wait that is due. A process that has no handler ignores this signal, so it never kills one.
pub const WAKE_SIGNAL: i32 = 23;

/// The path of a socket in a scratch folder has this in it. Only the runner or the client can be listening there.
#[allow(dead_code, reason = "the runner only tests it")]
pub const SCRATCH_MARK: &str = "/acp-run-";

/// A wait that finds no free slot is not published, and so keeps time from jumping.
pub const SLOTS: usize = 1024;

#[repr(C)]
pub struct Shared {
    pub header: Header,
    pub slots: [Slot; SLOTS],
}

#[repr(C)]
pub struct Header {
    /// The number of jumps, modulo 256. Its lowest bit selects the current offset.
    pub jumps: AtomicU64,
    /// A write to a file is not atomic, so the runner fills the unused offset and then changes one byte of `jumps`.
    pub offsets: [AtomicI64; 2],
    /// No slot from this index on has ever been used.
    pub used: AtomicU64,
    /// Not zero once any process has given a socket a timeout.
    pub socket_timeouts: AtomicU64,
    /// Not zero once any process has connected to a socket outside its scratch folder, and so may wait for a server.
    pub has_connected: AtomicU64,
}

/// One timed wait, or one process's `alarm`.
#[repr(C)]
pub struct Slot {
    /// The process id in the upper half and the thread id in the lower. Zero if free. An alarm has thread id zero.
    pub owner: AtomicU64,
    /// Zero until the other fields are filled in.
    pub deadline: AtomicI64,
    /// When the wait began. Of two slots of one thread, the older was left behind by `exec` or `longjmp`.
    pub began: AtomicI64,
    /// The offset when the wait began. Once the offset differs, the kernel would end the wait too late.
    pub offset: AtomicI64,
    /// Not zero once the wake signal has arrived.
    pub signalled: AtomicU64,
    /// The `timespec` that libc was given.
    pub limit: [AtomicI64; 2],
}
