"""Waits ten minutes in each way that Python and libc offer, and prints how many ways there were."""

import asyncio
import ctypes
import errno
import os
import select
import signal
import threading
import time

libc = ctypes.CDLL(None, use_errno=True)
Timespec = ctypes.c_long * 2
WALL, MONOTONIC = time.CLOCK_REALTIME, time.CLOCK_MONOTONIC
reader, writer = os.pipe()
ALL_SIGNALS = ctypes.create_string_buffer(b"\xff" * 128)


def later(clock):
    return Timespec(*divmod(time.clock_gettime_ns(clock) + 600 * 10**9, 10**9))


def zeroed():
    return (ctypes.c_long * 16)()


def locked():
    mutex = zeroed()
    libc.pthread_mutex_lock(mutex)
    return mutex


def condition(clock):
    attributes, result = zeroed(), zeroed()
    libc.pthread_condattr_init(attributes)
    libc.pthread_condattr_setclock(attributes, clock)
    libc.pthread_cond_init(result, attributes)
    return result


def with_signals_blocked():
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    time.sleep(600)
    return signal.SIGURG in signal.pthread_sigmask(signal.SIG_SETMASK, before)


def interrupted_halfway():
    """A signal of the client's own still interrupts a sleep, which reports the time that is left."""
    signal.signal(signal.SIGUSR1, lambda *_: None)
    threading.Timer(600, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1]).start()
    return 540 < libc.sleep(1200) <= 600


epoll = select.epoll()
WAITS = [
    lambda: time.sleep(600) is None,
    lambda: asyncio.run(asyncio.sleep(600, True)),
    lambda: not threading.Event().wait(600),
    lambda: select.select([reader], [], [], 600) == ([], [], []),
    lambda: select.poll().poll(600_000) == [],
    lambda: epoll.poll(600) == [],
    lambda: libc.sleep(600) == 0,
    lambda: libc.usleep(600_000_000) == 0,
    lambda: libc.ppoll(None, ctypes.c_long(0), Timespec(600, 0), ALL_SIGNALS) == 0,
    lambda: libc.pselect(0, None, None, None, Timespec(600, 0), ALL_SIGNALS) == 0,
    lambda: libc.epoll_pwait(epoll.fileno(), zeroed(), 1, 600_000, ALL_SIGNALS) == 0,
    lambda: libc.epoll_pwait2(epoll.fileno(), zeroed(), 1, Timespec(600, 0), None) == 0,
    lambda: libc.sem_timedwait(zeroed(), later(WALL)) == -1 and ctypes.get_errno() == errno.ETIMEDOUT,
    lambda: libc.pthread_cond_timedwait(condition(WALL), locked(), later(WALL)) == errno.ETIMEDOUT,
    lambda: libc.pthread_cond_timedwait(condition(MONOTONIC), locked(), later(MONOTONIC)) == errno.ETIMEDOUT,
    lambda: libc.pthread_cond_clockwait(zeroed(), locked(), MONOTONIC, later(MONOTONIC)) == errno.ETIMEDOUT,
    lambda: libc.pthread_mutex_timedlock(locked(), later(WALL)) == errno.ETIMEDOUT,
    with_signals_blocked,
    interrupted_halfway,
]

for number, wait in enumerate(WAITS):
    start = time.time(), time.monotonic(), libc.time(None)
    assert wait(), number
    end = time.time(), time.monotonic(), libc.time(None)
    assert all(599 <= after - before < 660 for before, after in zip(start, end, strict=True)), (number, start, end)
print(len(WAITS))
