//! Catches mistyped protocol names in a scenario. Unnoticed, each would be blamed on the client or cause a skip.

use serde::{Deserialize, Deserializer, de::Error};

use crate::{
    suggest::{choices, nearest},
    wire,
};

/// The known method that `method` is a slip for. Other unknown names pass, since unstable methods come and go.
fn meant_method(method: &str, mut known: impl Iterator<Item = &'static str> + Clone) -> Option<&'static str> {
    if method.starts_with('_') || known.clone().any(|known| known == method) {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    known.find(|known| {
        strsim::damerau_levenshtein(method, known) <= 2
            || plain(method) == plain(known)
            || known.ends_with(&format!("/{method}"))
    })
}

/// Checks the method of a frame that the client is to send.
pub(super) fn check_client_method(method: &str) -> Result<(), String> {
    // Older clients send this unstable method, which is one letter away from `session/set_mode`.
    let known = wire::CLIENT_METHODS.into_iter().chain(wire::V2_ONLY_METHODS).chain(["session/set_model"]);
    match meant_method(method, known) {
        Some(known) => Err(format!("a client does not send `{method}`. Did you mean `{known}`?")),
        None => Ok(()),
    }
}

/// Checks the method of a request to the client.
pub(super) fn check_agent_method(method: &str) -> Result<(), String> {
    match meant_method(method, wire::agent_requests()) {
        Some(known) => Err(format!("a client does not serve `{method}`. Did you mean `{known}`?")),
        None => Ok(()),
    }
}

/// Reads the method in `calls`.
pub(super) fn client_method<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let method = String::deserialize(deserializer)?;
    check_client_method(&method).map_err(D::Error::custom)?;
    Ok(method)
}

/// Reads the path in `capability` and `no_capability`. An extension's capability lies under a `_meta`.
pub(super) fn client_capability<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let path = String::deserialize(deserializer)?;
    if wire::CLIENT_CAPABILITIES.contains(&path.as_str()) || path.split('.').any(|key| key == "_meta") {
        return Ok(path);
    }
    let hint = match nearest(&path, wire::CLIENT_CAPABILITIES) {
        Some(known) => format!(". Did you mean `{known}`?"),
        None => format!("; those are: {}, and any path under `_meta`", choices(wire::CLIENT_CAPABILITIES)),
    };
    Err(D::Error::custom(format!("`{path}` is not a client capability{hint}")))
}
