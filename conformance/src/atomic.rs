//! Writes a file so that a failure or a kill leaves its old contents whole.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use acp_fake_agent::output_file::is_stream;

/// Replaces a file in one step, making its folder if need be. A stream, such as `/dev/stdout`, is appended to.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    write_with_mode_mask(0o777, path, contents.as_ref())
}

/// As [`write`], for a file that only its owner may read.
pub(crate) fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    write_with_mode_mask(0o600, path, contents.as_ref())
}

fn write_with_mode_mask(mask: u32, path: &Path, contents: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return fs::OpenOptions::new().append(true).open(path)?.write_all(contents);
    }
    let mode = fs::metadata(path).map_or(0o666, |existing| existing.permissions().mode());
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode & mask)).tempfile_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}
