//! The library that is preloaded into a client, so that the runner can make the client's clock jump.
//!
//! It adds an offset to the clocks, and publishes the deadline of each timed wait. `docs/clock.md` has the whole picture.
//! `build.rs` compiles it. It uses only what glibc and musl share on 64-bit Linux, never allocates, locks or prints, and
//! passes each call on unchanged if it cannot map the shared file.

#![no_std]

mod calls;
mod layout;
mod state;
mod sys;
mod wait;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = state::attach;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    sys::abort()
}
