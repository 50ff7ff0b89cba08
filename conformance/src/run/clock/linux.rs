//! The controller.

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use acp_fake_agent::trace;
use rustix::fs::{StatVfsMountFlags, statvfs};

use super::{Survey, Unavailable, layout, shared_file::SharedFile, survey::Surveyor, waker::Waker};

/// Empty on a processor that the library does not support.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/clock.so"));
const LIBRARY_NAME: &str = "clock.so";

/// What a survey reads, and a kernel can be built without.
const KERNEL_FILES: [&str; 4] =
    ["/proc/thread-self/children", "/proc/thread-self/schedstat", "/proc/thread-self/syscall", "/proc/self/timers"];

/// The clock of one run of a scenario. Between jumps it advances as real time does.
#[derive(Debug)]
pub(crate) struct Clock {
    library: PathBuf,
    path: PathBuf,
    file: Arc<SharedFile>,
    offset: Duration,
    jumps: u8,
    surveyor: Surveyor,
    waker: Waker,
}

impl Clock {
    /// Writes the library and the shared file into `scratch`, which has to outlive the client's processes.
    pub fn new(scratch: &Path) -> Result<Self, Unavailable> {
        if LIBRARY.is_empty() {
            return Err(Unavailable::Platform);
        }
        if let Some(missing) = KERNEL_FILES.into_iter().find(|path| !Path::new(path).exists()) {
            return Err(Unavailable::Kernel(missing));
        }
        // In these two cases the loader would print an error in each of the client's processes.
        let scratch = scratch.canonicalize()?;
        if scratch.as_os_str().as_bytes().iter().any(|&byte| byte == b':' || byte.is_ascii_whitespace()) {
            return Err(Unavailable::Path(scratch));
        }
        if statvfs(&scratch).map_err(io::Error::from)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
            return Err(Unavailable::NoExec(scratch));
        }
        let (library, path) = (scratch.join(LIBRARY_NAME), scratch.join([LIBRARY_NAME, layout::SUFFIX].concat()));
        let file = Arc::new(SharedFile::create(&path)?);
        fs::write(&library, LIBRARY)?;
        let (surveyor, waker) = (Surveyor::new(&path), Waker::start(file.clone())?);
        Ok(Self { library, path, file, offset: Duration::ZERO, jumps: 0, surveyor, waker })
    }

    /// The variable to set for each of the client's commands. `preloaded` is the `LD_PRELOAD` they would have had.
    pub fn env(&self, preloaded: Option<&OsStr>) -> (String, OsString) {
        let libraries: Vec<_> = preloaded.into_iter().chain([self.library.as_os_str()]).collect();
        ("LD_PRELOAD".into(), libraries.join(OsStr::new(":")))
    }

    /// The file from which the agent reads the offset.
    pub fn file(&self) -> &Path {
        &self.path
    }

    pub fn now(&self) -> Duration {
        trace::now() + self.offset
    }

    /// Looks at the client, which is all descendants of `roots` but for `ignored` and their descendants.
    ///
    /// The roots and the ignored processes need no library, and their timers do not count. They do have to be asleep,
    /// since one that runs may be about to write to the client.
    pub fn survey(&mut self, roots: &[u32], ignored: &[u32]) -> io::Result<Survey> {
        self.surveyor.survey(roots, ignored, &self.file, self.offset)
    }

    /// Moves the clock ahead.
    ///
    /// Call it only after a survey that said `Waiting`. The waits that are due end now. The others end on time, with no
    /// further call.
    pub fn skip(&mut self, skipped: Duration) -> io::Result<()> {
        if !skipped.is_zero() {
            let (jumps, offset) = (self.jumps.wrapping_add(1), self.offset + skipped);
            self.file.write_offset(jumps, offset)?;
            (self.jumps, self.offset) = (jumps, offset);
            self.waker.jumped(offset, self.surveyor.reached())?;
        }
        Ok(())
    }
}
