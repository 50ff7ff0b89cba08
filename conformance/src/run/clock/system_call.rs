//! What a sleeping thread waits for, from its system call.

use libc::c_long;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Blocked {
    /// The thread is running, or waits for something that needs no timer to come: memory, or room for its output.
    Briefly,
    /// The wait has a timeout.
    Timed,
    /// Only another thread, a signal or input ends the wait.
    Untimed,
    /// The thread waits for a child to exit. Shells do that with `sigsuspend` too.
    OnChild,
    /// The thread reads this descriptor, which can have a timeout if it is a socket.
    Reading(u64),
    Unknown,
}

impl Blocked {
    /// Parses `/proc/PID/task/TID/syscall`: `running`, or the call's number and then its arguments in hexadecimal.
    pub fn parse(text: &str) -> Self {
        let mut words = text.split_whitespace();
        let Some(number @ 0..) = words.next().and_then(|word| word.parse::<c_long>().ok()) else {
            return Self::Briefly;
        };
        let arguments: Option<Vec<_>> =
            words.take(6).map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()).collect();
        match arguments.and_then(|arguments| arguments.try_into().ok()) {
            Some(arguments) => Self::of(number, arguments),
            None => Self::Unknown,
        }
    }

    fn of(number: c_long, arguments: [u64; 6]) -> Self {
        let timed_if = |timed| if timed { Self::Timed } else { Self::Untimed };
        let pointer = |index: usize| timed_if(arguments[index] != 0);
        let millis = |index: usize| timed_if(arguments[index] as i32 >= 0);
        match number {
            libc::SYS_futex | libc::SYS_epoll_pwait2 => pointer(3),
            libc::SYS_ppoll | libc::SYS_rt_sigtimedwait => pointer(2),
            libc::SYS_pselect6 => pointer(4),
            libc::SYS_epoll_pwait => millis(3),
            libc::SYS_nanosleep | libc::SYS_clock_nanosleep | libc::SYS_restart_syscall => Self::Timed,
            libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => Self::OnChild,
            libc::SYS_read | libc::SYS_readv | libc::SYS_recvfrom | libc::SYS_recvmsg | libc::SYS_accept4 => {
                Self::Reading(arguments[0])
            }
            libc::SYS_write | libc::SYS_writev | libc::SYS_sendto | libc::SYS_sendmsg => Self::Briefly,
            libc::SYS_flock => Self::Untimed,
            #[cfg(target_pointer_width = "64")]
            libc::SYS_accept => Self::Reading(arguments[0]),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => millis(3),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => millis(2),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => pointer(4),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_pause => Self::Untimed,
            _ => Self::Unknown,
        }
    }
}
