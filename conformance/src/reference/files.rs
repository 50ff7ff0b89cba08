//! `fs/read_text_file` and `fs/write_text_file`, inside a session's roots only.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    errors::{failure, invalid_params, refused},
    setup::workspace,
};

/// Where a session works.
pub(super) struct Roots {
    pub cwd: PathBuf,
    pub additional: Vec<PathBuf>,
}

pub(super) fn read(roots: &Roots, params: &Value) -> Result<Value, Value> {
    let text = fs::read_to_string(roots.resolve(path(params)?)?).map_err(failure)?;
    let first = params["line"].as_u64().unwrap_or(1).saturating_sub(1);
    let lines =
        text.split_inclusive('\n').skip(first as usize).take(params["limit"].as_u64().unwrap_or(u64::MAX) as usize);
    Ok(json!({"content": lines.collect::<String>()}))
}

pub(super) fn write(roots: &Roots, params: &Value) -> Result<Value, Value> {
    let (path, content) = (roots.resolve(path(params)?)?, params["content"].as_str().ok_or_else(invalid_params)?);
    // Hooks and settings decide what runs later. A client with a dialog for files would ask instead.
    if path.iter().any(|part| part == ".git" || part == ".mcp.json") {
        return Err(refused("The file controls what is run"));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content)).map_err(failure)?;
    Ok(json!({}))
}

fn path(params: &Value) -> Result<&Path, Value> {
    params["path"].as_str().map(Path::new).ok_or_else(invalid_params)
}

impl Roots {
    /// Resolves links and `..` in the part of the path that exists, and compares whole components. The agent chooses a
    /// subagent's roots, so the path has to be in the user's workspace as well.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, Value> {
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok()).ok_or_else(invalid_params)?;
        let rest = path.strip_prefix(existing).map_err(|_| invalid_params())?;
        let resolved: PathBuf = existing.canonicalize().map_err(failure)?.iter().chain(rest).collect();
        let holds = |root: &PathBuf| root.canonicalize().is_ok_and(|root| resolved.starts_with(root));
        let is_inside = holds(&workspace()) && (holds(&self.cwd) || self.additional.iter().any(holds));
        if path.is_absolute() && is_inside && rest.iter().all(|part| part != "..") {
            Ok(resolved)
        } else {
            Err(refused("The path is outside the workspace"))
        }
    }
}
