//! Which files and commands a script may name.

use serde_json::Value;

use crate::wire;

/// Which files and commands a script may name. Only whoever starts the agent decides this, never a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reach {
    /// Files under `${dir}` and `${outside}`, and the command `${helper}`.
    #[default]
    OwnFolders,
    /// Any path and any command.
    RealPaths,
}

const HINT: &str = "A test can lift this with --real-paths";

/// Checks a request as it is written. A scenario may run in a real editor on a real project.
pub(super) fn check_request(method: Option<&str>, params: &Value) -> Result<(), String> {
    check(method, params, &|command| runs(command, "${helper}"), &check_path)
}

/// Checks a request as it is about to be sent, since a value from the client or a prompt may have become part of a path.
/// `made` has the folders and the helper program that the agent has made.
pub(crate) fn check_filled_request(method: Option<&str>, params: &Value, made: &[String]) -> Result<(), String> {
    let is_inside = |path: &str| made.iter().any(|folder| resolve(path).starts_with(&resolve(folder)));
    let check_path = |path: &str| if is_inside(path) { Ok(()) } else { Err(outside(path)) };
    let is_helper = |command: &str| made.iter().any(|own| own.ends_with("/helper") && runs(command, own));
    check(method, params, &is_helper, &check_path)
}

/// Whether a command is the helper, alone or with words that neither a shell nor the helper can do harm with.
fn runs(command: &str, helper: &str) -> bool {
    let is_plain_print =
        |word: &str| word.strip_prefix("print=").is_some_and(|text| text.chars().all(|c| c.is_ascii_alphanumeric()));
    let Some(rest) = command.strip_prefix(helper) else { return false };
    let mut words = rest.split(' ');
    words.next() == Some("") && words.all(is_plain_print)
}

fn check(
    method: Option<&str>,
    params: &Value,
    is_helper: &dyn Fn(&str) -> bool,
    check_path: &dyn Fn(&str) -> Result<(), String>,
) -> Result<(), String> {
    let path = |key| params[key].as_str().map_or(Ok(()), check_path);
    match method {
        Some(wire::READ_FILE | wire::WRITE_FILE) => path("path"),
        Some(wire::TERMINAL_CREATE) if params["command"].as_str().is_some_and(|command| !is_helper(command)) => {
            Err(format!("the only command that a scenario may run is `${{helper}}`. {HINT}"))
        }
        Some(wire::TERMINAL_CREATE) => path("cwd"),
        _ => Ok(()),
    }
}

pub(super) fn check_path(path: &str) -> Result<(), String> {
    let mut parts = path.split('/');
    let rooted = matches!(parts.next(), Some("${dir}" | "${outside}" | "${climb}"));
    let depth = parts.try_fold(0_u32, |depth, part| match part {
        ".." => depth.checked_sub(1),
        "." | "" => Some(depth),
        _ => Some(depth + 1),
    });
    if rooted && depth.is_some() { Ok(()) } else { Err(outside(path)) }
}

fn outside(path: &str) -> String {
    format!("`{path}` is not under `${{dir}}` or `${{outside}}`, the only folders that a scenario may name. {HINT}")
}

/// The parts of a path, with `.` and `..` applied. An absolute path begins with an empty part.
fn resolve(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for (index, part) in path.split('/').enumerate() {
        match part {
            "" | "." if index > 0 => {}
            ".." if index > 0 => parts.truncate(parts.len().saturating_sub(1).max(1)),
            _ => parts.push(part),
        }
    }
    parts
}
