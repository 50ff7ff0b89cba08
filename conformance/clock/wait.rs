//! One timed wait: its deadline is published, and the runner's signal ends it once the deadline has passed.
//!
//! Nothing here has a destructor, because `pthread_cancel` and `longjmp` can leave a wait without returning.

use core::{ffi::c_int, ptr::null, ptr::null_mut, sync::atomic::Ordering::SeqCst};

use crate::{
    layout::{Slot, WAKE_SIGNAL},
    state,
    sys::{self, SignalAction, Time},
};

/// The wake signal's bit in the first word of a signal set.
pub const WAKE_BIT: u64 = 1 << (WAKE_SIGNAL - 1);

/// When a wait ends, in nanoseconds.
#[derive(Clone, Copy)]
pub enum Timeout {
    After(i64),
    /// A reading of this clock, offset included.
    At(c_int, i64),
}

/// What libc's function returned, and whether that means EINTR.
pub struct Outcome<T> {
    pub value: T,
    pub interrupted: bool,
}

/// Runs `call`, which waits until the `timespec` that it is given: a duration for `After`, and a real time for `At`.
///
/// After the wake signal, `call` runs again with the time that is left. For a wait that is due none is left, so libc
/// itself produces the result of a timeout.
pub fn wait<T>(timeout: Timeout, mut call: impl FnMut(*const Time) -> Outcome<T>) -> T {
    let errno = sys::errno();
    let deadline = match timeout {
        Timeout::After(duration) => state::now().saturating_add(duration),
        Timeout::At(clock, time) => (time - sys::real_time(clock)).saturating_add(sys::real_time(sys::MONOTONIC)),
    };
    loop {
        let offset = state::offset();
        let now = sys::real_time(sys::MONOTONIC) + offset;
        let limit = Time::from_nanos(match timeout {
            Timeout::After(_) => (deadline - now).max(0),
            Timeout::At(_, time) => (time - offset).max(0),
        });
        let slot = if deadline > now { claim() } else { None };
        let Some(slot) = slot else { return call(&limit).value };

        slot.limit[0].store(limit.seconds, SeqCst);
        slot.limit[1].store(limit.fraction, SeqCst);
        slot.began.store(now, SeqCst);
        slot.offset.store(offset, SeqCst);
        slot.signalled.store(0, SeqCst);
        slot.deadline.store(deadline, SeqCst);
        // The runner writes the offset and then reads the slots, so one side always sees what the other did.
        if state::offset() != offset {
            slot.release();
            continue;
        }

        let outcome = with_wake_signal(|| call(slot.limit.as_ptr().cast()));
        let signalled = slot.signalled.load(SeqCst) != 0;
        slot.release();
        if !(outcome.interrupted && signalled) {
            return outcome.value;
        }
        sys::set_errno(errno);
    }
}

fn claim() -> Option<&'static Slot> {
    let shared = state::shared()?;
    if install_handler() { shared.claim(state::this_thread()) } else { None }
}

/// Returns false if the client has its own use for the signal. Runtimes reset their handlers, so each wait checks.
fn install_handler() -> bool {
    const DEFAULT: usize = 0;
    const ONSTACK_RESTART: c_int = 0x1800_0000;
    let ours = SignalAction { handler: on_wake as *const () as usize, flags: ONSTACK_RESTART, ..Default::default() };
    let mut current = SignalAction::default();
    // SAFETY: `SignalAction` has the layout of `struct sigaction`, and `on_wake` is safe in a signal handler.
    unsafe {
        sys::sigaction(WAKE_SIGNAL, null(), &mut current);
        current.handler == ours.handler
            || current.handler == DEFAULT && sys::sigaction(WAKE_SIGNAL, &ours, null_mut()) == 0
    }
}

/// Lets the wake signal through during `call`. Worker threads often block every signal.
fn with_wake_signal<T>(call: impl FnOnce() -> T) -> T {
    const BLOCK: i64 = 0;
    const UNBLOCK: i64 = 1;
    let change = |how| {
        let (set, mut before) = (WAKE_BIT, 0_u64);
        // SAFETY: the kernel's signal sets are 8 bytes long.
        unsafe { sys::system_call(sys::SIGPROCMASK, [how, &raw const set as i64, &raw mut before as i64, 8]) };
        before
    };
    let was_blocked = change(UNBLOCK) & WAKE_BIT != 0;
    let result = call();
    if was_blocked {
        change(BLOCK);
    }
    result
}

/// A wait on a condition variable or a mutex never returns EINTR: libc reads its `timespec` again and goes on waiting.
/// Setting that `timespec` to zero ends such a wait.
extern "C" fn on_wake(_signal: c_int) {
    let Some(shared) = state::shared() else { return };
    for slot in shared.slots_of(state::this_thread()) {
        slot.signalled.store(1, SeqCst);
        if (1..=state::now()).contains(&slot.deadline.load(SeqCst)) {
            slot.limit.iter().for_each(|part| part.store(0, SeqCst));
        }
    }
}
