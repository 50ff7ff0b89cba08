//! What the library needs of the kernel and of libc.

use core::{
    arch::asm,
    ffi::{CStr, c_char, c_int, c_void},
    mem::transmute,
    ptr::null_mut,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

pub const SECOND: i64 = 1_000_000_000;
pub const REALTIME: c_int = 0;
pub const MONOTONIC: c_int = 1;
pub const EINTR: c_int = 4;
pub const ENOSYS: c_int = 38;

/// The number of a system call, given for x86_64 and for aarch64.
const fn number(x86_64: i64, aarch64: i64) -> i64 {
    if cfg!(target_arch = "x86_64") { x86_64 } else { aarch64 }
}

pub const CLOCK_GETTIME: i64 = number(228, 113);
pub const CLOSE: i64 = number(3, 57);
pub const FUTEX: i64 = number(202, 98);
pub const GETITIMER: i64 = number(36, 102);
pub const GETPID: i64 = number(39, 172);
pub const GETTID: i64 = number(186, 178);
pub const MMAP: i64 = number(9, 222);
pub const OPENAT: i64 = number(257, 56);
pub const SIGPROCMASK: i64 = number(14, 135);

/// A `timespec`, or a `timeval` if the fraction is in microseconds.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Time {
    pub seconds: i64,
    pub fraction: i64,
}

impl Time {
    pub fn from_nanos(nanos: i64) -> Self {
        Self { seconds: nanos / SECOND, fraction: nanos % SECOND }
    }

    /// `None` for a value that the kernel refuses.
    pub fn nanos(self) -> Option<i64> {
        let valid = self.seconds >= 0 && (0..SECOND).contains(&self.fraction);
        valid.then(|| self.seconds.saturating_mul(SECOND).saturating_add(self.fraction))
    }

    pub fn timeval_to_timespec(self) -> Self {
        Self { fraction: self.fraction.saturating_mul(1000), ..self }
    }

    pub fn timespec_to_timeval(self) -> Self {
        Self { fraction: self.fraction / 1000, ..self }
    }
}

pub type SignalSet = [u64; 16];

#[derive(Default)]
#[repr(C)]
pub struct SignalAction {
    pub handler: usize,
    pub mask: SignalSet,
    pub flags: c_int,
    pub restorer: usize,
}

unsafe extern "C" {
    pub safe fn abort() -> !;
    pub fn sigaction(signal: c_int, new: *const SignalAction, old: *mut SignalAction) -> c_int;
    /// The first word of `info` is the path of the library that holds `address`.
    pub fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn __errno_location() -> *mut c_int;
}

pub fn errno() -> c_int {
    // SAFETY: libc returns the address of this thread's `errno`.
    unsafe { *__errno_location() }
}

pub fn set_errno(value: c_int) {
    // SAFETY: as in `errno`.
    unsafe { *__errno_location() = value }
}

/// Makes a system call without libc. A failure is the negated error number, and `errno` is left alone.
pub unsafe fn system_call<const N: usize>(number: i64, given: [i64; N]) -> i64 {
    let [a, b, c, d, e, f] = core::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    let result;
    // SAFETY: these are the kernel's calling conventions, and the caller answers for the arguments.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
            in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d,
            in("x4") e, in("x5") f, options(nostack));
    }
    result
}

/// Reads a clock without the offset.
pub fn real_time(clock: c_int) -> i64 {
    let mut time = Time::default();
    // SAFETY: the kernel writes one `timespec`.
    unsafe { system_call(CLOCK_GETTIME, [clock.into(), &raw mut time as i64]) };
    time.nanos().unwrap_or(0)
}

/// The function that one of ours stands in front of.
pub struct Original {
    name: &'static CStr,
    address: AtomicPtr<c_void>,
}

impl Original {
    /// `name` ends with a NUL.
    pub const fn new(name: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!() };
        Self { name, address: AtomicPtr::new(null_mut()) }
    }

    /// Null if this libc has no such function.
    pub fn address(&self) -> *mut c_void {
        if self.address.load(Relaxed).is_null() {
            self.address.store(self.find(), Relaxed);
        }
        self.address.load(Relaxed)
    }

    fn find(&self) -> *mut c_void {
        type Dlvsym = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char) -> *mut c_void;
        const NEXT: *mut c_void = usize::MAX as *mut c_void;
        // On x86_64, glibc keeps an older, incompatible version of these two, which `dlsym` can return.
        let version = match self.name.to_bytes() {
            b"pthread_cond_timedwait" => Some(c"GLIBC_2.3.2"),
            b"timer_settime" => Some(c"GLIBC_2.3.3"),
            _ => None,
        };
        // SAFETY: the names end with a NUL, and `dlvsym`, which musl lacks, has this signature.
        unsafe {
            if cfg!(target_arch = "x86_64")
                && let Some(version) = version
                && let Some(dlvsym) = transmute::<*mut c_void, Option<Dlvsym>>(dlsym(null_mut(), c"dlvsym".as_ptr()))
            {
                let address = dlvsym(NEXT, self.name.as_ptr(), version.as_ptr());
                if !address.is_null() {
                    return address;
                }
            }
            dlsym(NEXT, self.name.as_ptr())
        }
    }
}
