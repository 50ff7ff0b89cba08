//! The scenario's own files, which live in fresh folders that are removed again.

use std::{
    fs::{self, DirBuilder},
    io,
    os::unix::{
        fs::{DirBuilderExt, PermissionsExt, symlink},
        process::CommandExt,
    },
    path::{Component, Path},
    process::{Child, Stdio},
};

use super::CurrentExe;
use crate::engine::FileEffect;

#[derive(Debug)]
pub(super) struct Files {
    current_exe: CurrentExe,
    folders: Vec<String>,
    /// Without a runner to clean up after a SIGKILL, each folder has a process that does.
    janitors: Option<Vec<Child>>,
}

impl Files {
    pub fn new(current_exe: CurrentExe, has_runner: bool) -> Self {
        Self { current_exe, folders: Vec::new(), janitors: (!has_runner).then(Vec::new) }
    }

    /// Returns the text of a file that was read.
    pub fn apply(&mut self, effect: &FileEffect) -> io::Result<Option<String>> {
        match effect {
            FileEffect::Folder(path) => self.make_folder(path)?,
            FileEffect::Helper(path) => {
                fs::write(path, self.current_exe.script(&["--helper"]))?;
                fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
            }
            FileEffect::Write { path, text } => fs::write(self.make_room(path)?, text)?,
            FileEffect::Link { path, target } => symlink(self.own(target)?, self.make_room(path)?)?,
            FileEffect::Read(path) => {
                return Ok(fs::read(self.own(path)?).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
            }
        }
        Ok(None)
    }

    fn make_folder(&mut self, path: &str) -> io::Result<()> {
        DirBuilder::new().mode(0o700).create(path)?;
        self.folders.push(path.to_owned());
        if let Some(janitors) = &mut self.janitors {
            let mut janitor = self.current_exe.command();
            janitor.args(["--janitor", path]).stdin(Stdio::piped()).stdout(Stdio::null());
            janitors.push(janitor.process_group(0).spawn()?);
        }
        Ok(())
    }

    /// A path can hold text from the client, so it is checked again here.
    fn own<'a>(&self, path: &'a str) -> io::Result<&'a Path> {
        let path = Path::new(path);
        let rest = self.folders.iter().find_map(|folder| path.strip_prefix(folder).ok());
        match rest.is_some_and(|rest| rest.components().all(|part| part != Component::ParentDir)) {
            true => Ok(path),
            false => Err(io::Error::other("it is not inside the scenario's folders")),
        }
    }

    fn make_room<'a>(&self, path: &'a str) -> io::Result<&'a Path> {
        let path = self.own(path)?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(path)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        for folder in &self.folders {
            let _ = fs::remove_dir_all(folder);
        }
        for janitor in self.janitors.iter_mut().flatten() {
            let _ = janitor.wait();
        }
    }
}
