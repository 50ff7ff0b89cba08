//! Files that are either whole or as they were.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// Replaces a file in one step, making its folder if need be. A device or a pipe, such as `/dev/stdout`, is written to.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    write_within(0o777, path, contents.as_ref())
}

/// The same for a file that only its owner may read.
pub(crate) fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    write_within(0o600, path, contents.as_ref())
}

fn write_within(allowed: u32, path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if path.starts_with("/dev") || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::OpenOptions::new().append(true).open(path)?.write_all(contents);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let permissions =
        Permissions::from_mode(existing.map_or(0o666, |existing| existing.permissions().mode()) & allowed);
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(contents)?;
    Ok(file.persist(path).map(drop)?)
}
