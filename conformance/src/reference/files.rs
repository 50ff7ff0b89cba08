//! `fs/read_text_file` and `fs/write_text_file`, inside the working directory only.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{error, invalid_params};

pub(super) fn read(params: &Value) -> Result<Value, Value> {
    let text = fs::read_to_string(inside_root(&params["path"])?).map_err(failure)?;
    let first = params["line"].as_u64().unwrap_or(1).saturating_sub(1);
    let lines =
        text.split_inclusive('\n').skip(first as usize).take(params["limit"].as_u64().unwrap_or(u64::MAX) as usize);
    Ok(json!({"content": lines.collect::<String>()}))
}

pub(super) fn write(params: &Value) -> Result<Value, Value> {
    let (path, content) = (inside_root(&params["path"])?, params["content"].as_str().ok_or_else(invalid_params)?);
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content)).map_err(failure)?;
    Ok(json!({}))
}

/// Resolves links and `..` in the part of the path that exists, and compares whole components.
pub(super) fn inside_root(path: &Value) -> Result<PathBuf, Value> {
    let path = Path::new(path.as_str().ok_or_else(invalid_params)?);
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).ok_or_else(invalid_params)?;
    let rest = path.strip_prefix(existing).map_err(|_| invalid_params())?;
    let resolved: PathBuf = existing.canonicalize().map_err(failure)?.iter().chain(rest).collect();
    let root = env::current_dir().and_then(fs::canonicalize).map_err(failure)?;
    match path.is_absolute() && resolved.starts_with(root) && rest.iter().all(|part| part != "..") {
        true => Ok(resolved),
        false => Err(error(-32602, "The path is outside the workspace")),
    }
}

fn failure(cause: io::Error) -> Value {
    match cause.kind() {
        io::ErrorKind::NotFound => error(-32002, "Resource not found"),
        _ => error(-32603, &cause.to_string()),
    }
}
