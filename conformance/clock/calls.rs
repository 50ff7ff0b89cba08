//! The functions of libc that the library replaces.
//!
//! Safety: each has the contract of its namesake in libc, and reads or writes only what that function would.

use core::{
    ffi::{c_int, c_uint, c_void},
    mem::transmute,
    ptr::{null, null_mut},
    sync::atomic::Ordering::SeqCst,
};

use crate::{
    layout::SCRATCH_MARK,
    state,
    sys::{self, EINTR, ENOSYS, MONOTONIC, Original, REALTIME, SECOND, SignalSet, Time},
    wait::{Outcome, Timeout, WAKE_BIT, wait},
};

const MILLISECOND: i64 = 1_000_000;
/// `TIMER_ABSTIME` and `TFD_TIMER_ABSTIME`.
const ABSOLUTE: c_int = 1;

type Pointer = *mut c_void;

/// Defines functions. In each body, the name before the bar is libc's own function. If libc has none, the result is the
/// value after `else`, with `errno` set to ENOSYS.
macro_rules! replace {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty, else $missing:expr, |$original:ident| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            type Function = unsafe extern "C" fn($($type),*) -> $result;
            static ORIGINAL: Original = Original::new(concat!(stringify!($name), "\0"));
            unsafe {
                let Some($original) = transmute::<Pointer, Option<Function>>(ORIGINAL.address()) else {
                    sys::set_errno(ENOSYS);
                    return $missing;
                };
                $body
            }
        }
    )*};
}

/// All clocks jump, but for those that count processor time.
fn is_shifted(clock: c_int) -> bool {
    matches!(clock, 0 | 1 | 4..=9 | 11)
}

/// The outcome of a function that reports errors in `errno`.
fn with_errno(value: c_int) -> Outcome<c_int> {
    Outcome { value, interrupted: value == -1 && sys::errno() == EINTR }
}

/// The outcome of a function that returns the error number.
fn with_code(value: c_int) -> Outcome<c_int> {
    Outcome { value, interrupted: value == EINTR }
}

/// Waits for a duration. One that is absent, zero or invalid goes to `call` as it is.
unsafe fn wait_for<T>(duration: *const Time, mut call: impl FnMut(*const Time) -> Outcome<T>) -> T {
    match unsafe { duration.as_ref() }.and_then(|time| time.nanos()) {
        Some(nanos @ 1..) => wait(Timeout::After(nanos), call),
        _ => call(duration).value,
    }
}

/// Waits until a time. One that is absent or invalid goes to `call` as it is.
unsafe fn wait_until<T>(clock: c_int, time: *const Time, mut call: impl FnMut(*const Time) -> Outcome<T>) -> T {
    match unsafe { time.as_ref() }.and_then(|time| time.nanos()) {
        Some(nanos) if is_shifted(clock) => wait(Timeout::At(clock, nanos), call),
        _ => call(time).value,
    }
}

fn wait_millis(millis: c_int, mut call: impl FnMut(c_int) -> c_int) -> c_int {
    if millis <= 0 {
        return call(millis);
    }
    wait(Timeout::After(i64::from(millis) * MILLISECOND), |left| {
        // SAFETY: `wait` passes a valid `timespec`.
        let nanos = unsafe { *left }.nanos().unwrap_or(0);
        with_errno(call(((nanos + MILLISECOND - 1) / MILLISECOND) as c_int))
    })
}

/// Gives `call` the client's signal mask for a wait, less the wake signal.
unsafe fn with_mask<T>(mask: *const SignalSet, call: impl FnOnce(*const SignalSet) -> T) -> T {
    if mask.is_null() {
        return call(null());
    }
    let mut copy = SignalSet::default();
    // The kernel reads only the first word.
    copy[0] = unsafe { mask.cast::<u64>().read() } & !WAKE_BIT;
    call(&copy)
}

/// What is left of `duration`, which began at `start`.
fn remainder(duration: Time, start: i64) -> Time {
    Time::from_nanos((duration.nanos().unwrap_or(0) - (state::now() - start)).max(0))
}

/// The clock of a condition variable is private to libc, but the time tells: the wall clock is decades ahead of the
/// monotonic one. A wall-clock time that is taken for monotonic has passed, so libc ends that wait at once.
unsafe fn clock_of(time: *const Time) -> c_int {
    let nanos = unsafe { time.as_ref() }.and_then(|time| time.nanos());
    if nanos > Some(sys::real_time(REALTIME)) { REALTIME } else { MONOTONIC }
}

/// Gives `call` a timer's setting, with an absolute expiry moved to real time. Such timers do not follow a jump.
unsafe fn with_real_expiry(
    flags: c_int,
    setting: *const [Time; 2],
    call: impl FnOnce(*const [Time; 2]) -> c_int,
) -> c_int {
    if flags & ABSOLUTE != 0
        && let Some(&[interval, expiry]) = unsafe { setting.as_ref() }
        && let Some(nanos @ 1..) = expiry.nanos()
    {
        // Zero would disarm the timer.
        return call(&[interval, Time::from_nanos((nanos - state::offset()).max(1))]);
    }
    call(setting)
}

/// Publishes the state of this process's alarm, which `/proc` does not show, and passes `result` on.
fn publish_alarm<T>(result: T) -> T {
    let Some(shared) = state::shared() else { return result };
    let mut setting = [Time::default(); 2];
    // SAFETY: the kernel writes one `itimerval`. Timer 0 is ITIMER_REAL.
    unsafe { sys::system_call(sys::GETITIMER, [0, &raw mut setting as i64]) };
    let [interval, left] = setting.map(|time| time.timeval_to_timespec().nanos().unwrap_or(0));
    let owner = state::this_process();
    shared.slots_of(owner).for_each(|slot| slot.release());
    if left > 0
        && let Some(slot) = shared.claim(owner)
    {
        slot.deadline.store(if interval > 0 { i64::MAX } else { state::now().saturating_add(left) }, SeqCst);
    }
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Time) -> c_int {
    type Function = unsafe extern "C" fn(c_int, *mut Time) -> c_int;
    static ORIGINAL: Original = Original::new("clock_gettime\0");
    // Allocators read the clock while they start, before this library does, and `dlsym` can allocate.
    let original = state::shared().map_or(null_mut(), |_| ORIGINAL.address());
    unsafe {
        let result = match transmute::<Pointer, Option<Function>>(original) {
            Some(original) => original(clock, time),
            None => to_errno(sys::system_call(sys::CLOCK_GETTIME, [clock.into(), time as i64])) as c_int,
        };
        if result == 0
            && is_shifted(clock)
            && let Some(nanos) = (*time).nanos()
        {
            *time = Time::from_nanos(nanos + state::offset());
        }
        result
    }
}

fn wall_clock() -> Time {
    let mut time = Time::default();
    // SAFETY: `time` is a `timespec`.
    unsafe { clock_gettime(REALTIME, &mut time) };
    time
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gettimeofday(time: *mut Time, zone: *mut [c_int; 2]) -> c_int {
    if let Some(time) = unsafe { time.as_mut() } {
        *time = wall_clock().timespec_to_timeval();
    }
    if let Some(zone) = unsafe { zone.as_mut() } {
        *zone = [0; 2];
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn time(copy: *mut i64) -> i64 {
    let seconds = wall_clock().seconds;
    if let Some(copy) = unsafe { copy.as_mut() } {
        *copy = seconds;
    }
    seconds
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanosleep(duration: *const Time, left: *mut Time) -> c_int {
    to_errno((-unsafe { clock_nanosleep(REALTIME, 0, duration, left) }).into()) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn usleep(micros: c_uint) -> c_int {
    unsafe { nanosleep(&Time::from_nanos(i64::from(micros) * 1000), null_mut()) }
}

#[unsafe(no_mangle)]
extern "C" fn sleep(seconds: c_uint) -> c_uint {
    let mut left = Time::default();
    let result = unsafe { nanosleep(&Time::from_nanos(i64::from(seconds) * SECOND), &mut left) };
    if result == 0 { 0 } else { left.seconds as c_uint }
}

/// Turns the kernel's way to report an error into libc's.
fn to_errno(result: i64) -> i64 {
    if (-4095..0).contains(&result) {
        sys::set_errno(-result as c_int);
        return -1;
    }
    result
}

/// Rust and C++ wait on futexes through this. It is variadic, and both processors pass integers to it as to any function.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(number: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64 {
    const WAIT: c_int = 0;
    const WAIT_BITSET: c_int = 9;
    const PRIVATE: c_int = 128;
    const CLOCK_REALTIME: c_int = 256;
    let call = |fourth: *const Time| {
        let value = unsafe { sys::system_call(number, [a, b, c, fourth as i64, e, f]) };
        Outcome { value, interrupted: value == -i64::from(EINTR) }
    };
    let (operation, fourth) = (b as c_int, d as *const Time);
    let clock = if operation & CLOCK_REALTIME == 0 { MONOTONIC } else { REALTIME };
    match (number, operation & !(PRIVATE | CLOCK_REALTIME)) {
        (sys::FUTEX, WAIT) => to_errno(unsafe { wait_for(fourth, call) }),
        (sys::FUTEX, WAIT_BITSET) => to_errno(unsafe { wait_until(clock, fourth, call) }),
        (sys::CLOCK_GETTIME, _) => unsafe { clock_gettime(a as c_int, b as *mut Time) }.into(),
        _ => to_errno(call(fourth).value),
    }
}

// Programs that are built with `_FORTIFY_SOURCE` call these two. libc's own would bypass the replacements.
#[unsafe(no_mangle)]
unsafe extern "C" fn __poll_chk(fds: Pointer, count: usize, millis: c_int, bytes: usize) -> c_int {
    if bytes / 8 < count { sys::abort() } else { unsafe { poll(fds, count, millis) } }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ppoll_chk(
    fds: Pointer,
    count: usize,
    duration: *const Time,
    mask: *const SignalSet,
    bytes: usize,
) -> c_int {
    if bytes / 8 < count { sys::abort() } else { unsafe { ppoll(fds, count, duration, mask) } }
}

replace! {
    fn clock_nanosleep(clock: c_int, flags: c_int, time: *const Time, left: *mut Time) -> c_int, else ENOSYS, |original| {
        if !is_shifted(clock) || time.is_null() {
            return original(clock, flags, time, left);
        }
        let call = |limit| with_code(original(clock, flags, limit, null_mut()));
        if flags & ABSOLUTE != 0 {
            return wait_until(clock, time, call);
        }
        let (duration, start) = (*time, state::now());
        let result = wait_for(time, call);
        if result == EINTR && !left.is_null() {
            *left = remainder(duration, start);
        }
        result
    };

    fn poll(fds: Pointer, count: usize, millis: c_int) -> c_int, else -1,
        |original| wait_millis(millis, |left| original(fds, count, left));
    fn ppoll(fds: Pointer, count: usize, duration: *const Time, mask: *const SignalSet) -> c_int, else -1,
        |original| with_mask(mask, |mask| wait_for(duration, |left| with_errno(original(fds, count, left, mask))));
    fn epoll_wait(fd: c_int, events: Pointer, count: c_int, millis: c_int) -> c_int, else -1,
        |original| wait_millis(millis, |left| original(fd, events, count, left));
    fn epoll_pwait(fd: c_int, events: Pointer, count: c_int, millis: c_int, mask: *const SignalSet) -> c_int, else -1,
        |original| with_mask(mask, |mask| wait_millis(millis, |left| original(fd, events, count, left, mask)));
    fn epoll_pwait2(fd: c_int, events: Pointer, count: c_int, duration: *const Time, mask: *const SignalSet) -> c_int,
        else -1,
        |original| with_mask(mask, |mask| wait_for(duration, |left| with_errno(original(fd, events, count, left, mask))));
    fn pselect(count: c_int, read: Pointer, write: Pointer, error: Pointer, duration: *const Time, mask: *const SignalSet)
        -> c_int, else -1,
        |original| with_mask(mask, |mask| {
            wait_for(duration, |left| with_errno(original(count, read, write, error, left, mask)))
        });
    fn select(count: c_int, read: Pointer, write: Pointer, error: Pointer, timeval: *mut Time) -> c_int, else -1, |original| {
        let duration = timeval.as_ref().map(|time| time.timeval_to_timespec());
        let Some(nanos @ 1..) = duration.and_then(Time::nanos) else {
            return original(count, read, write, error, timeval);
        };
        let start = state::now();
        let result = wait(Timeout::After(nanos), |left| {
            // Rounding up keeps the wait from ending early.
            let left = Time::from_nanos((*left).nanos().unwrap_or(0).saturating_add(999));
            with_errno(original(count, read, write, error, &mut left.timespec_to_timeval()))
        });
        *timeval = remainder(Time::from_nanos(nanos), start).timespec_to_timeval();
        result
    };

    fn sem_timedwait(semaphore: Pointer, time: *const Time) -> c_int, else -1,
        |original| wait_until(REALTIME, time, |limit| with_errno(original(semaphore, limit)));
    fn sem_clockwait(semaphore: Pointer, clock: c_int, time: *const Time) -> c_int, else -1,
        |original| wait_until(clock, time, |limit| with_errno(original(semaphore, clock, limit)));
    fn pthread_cond_timedwait(condition: Pointer, mutex: Pointer, time: *const Time) -> c_int, else ENOSYS,
        |original| wait_until(clock_of(time), time, |limit| with_code(original(condition, mutex, limit)));
    fn pthread_cond_clockwait(condition: Pointer, mutex: Pointer, clock: c_int, time: *const Time) -> c_int, else ENOSYS,
        |original| wait_until(clock, time, |limit| with_code(original(condition, mutex, clock, limit)));
    fn pthread_mutex_timedlock(mutex: Pointer, time: *const Time) -> c_int, else ENOSYS,
        |original| wait_until(REALTIME, time, |limit| with_code(original(mutex, limit)));
    fn pthread_mutex_clocklock(mutex: Pointer, clock: c_int, time: *const Time) -> c_int, else ENOSYS,
        |original| wait_until(clock, time, |limit| with_code(original(mutex, clock, limit)));

    fn timerfd_settime(fd: c_int, flags: c_int, setting: *const [Time; 2], old: Pointer) -> c_int, else -1,
        |original| with_real_expiry(flags, setting, |setting| original(fd, flags, setting, old));
    fn timer_settime(timer: Pointer, flags: c_int, setting: *const [Time; 2], old: Pointer) -> c_int, else -1,
        |original| with_real_expiry(flags, setting, |setting| original(timer, flags, setting, old));
    fn alarm(seconds: c_uint) -> c_uint, else 0, |original| publish_alarm(original(seconds));
    fn setitimer(which: c_int, setting: Pointer, old: Pointer) -> c_int, else -1,
        |original| publish_alarm(original(which, setting, old));
    fn connect(fd: c_int, address: Pointer, bytes: c_uint) -> c_int, else -1, |original| {
        let name = if address.is_null() { &[] } else { core::slice::from_raw_parts(address as *const u8, bytes as usize) };
        let is_own = name.windows(SCRATCH_MARK.len()).any(|part| part.iter().copied().eq(SCRATCH_MARK.bytes()));
        if !is_own && let Some(shared) = state::shared() {
            shared.header.has_connected.store(1, SeqCst);
        }
        original(fd, address, bytes)
    };
    fn setsockopt(fd: c_int, level: c_int, option: c_int, value: Pointer, bytes: c_uint) -> c_int, else -1, |original| {
        const SOL_SOCKET: c_int = 1;
        const SO_RCVTIMEO: c_int = 20;
        if (level, option) == (SOL_SOCKET, SO_RCVTIMEO) && let Some(shared) = state::shared() {
            shared.header.socket_timeouts.store(1, SeqCst);
        }
        original(fd, level, option, value, bytes)
    };
}
