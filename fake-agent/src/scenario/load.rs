//! From a name or a file to a checked [`Scenario`].

use std::{borrow::Cow, fs, io, path::Path};

use serde::Deserialize;

use super::{FORMAT, Params, Reach, Scenario, params::with_params, validate::validate_with};
use crate::{
    suggest::{choices, nearest},
    yaml,
};

static BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scenarios.rs"));

/// Why a scenario did not load.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is neither built in nor a file.
    #[error(
        "`{name}` is neither a built-in scenario nor a file.{} `acp-conformance list` shows the built-in ones.",
        nearest.map(|known| format!(" Did you mean `{known}`?")).unwrap_or_default()
    )]
    Unknown {
        /// The name as typed.
        name: String,
        /// The built-in name that was most likely meant.
        nearest: Option<&'static str>,
    },
    /// The file could not be read.
    #[error("cannot read {origin}: {cause}")]
    Read {
        /// The file.
        origin: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The file does not have a scenario's shape.
    #[error(transparent)]
    Syntax(#[from] yaml::Error),
    /// The file has a scenario's shape, but cannot work or is not safe.
    #[error("{}", quote_line(origin, line.as_ref(), message))]
    Invalid {
        /// The built-in name or the path.
        origin: String,
        /// The number and the text of the line at fault, unless the fault is in the file as a whole.
        line: Option<(u32, String)>,
        /// What is wrong.
        message: String,
    },
}

fn quote_line(origin: &str, line: Option<&(u32, String)>, message: &str) -> String {
    match line {
        Some((number, text)) => format!("{origin}:{number}: {message}\n{number:>5} | {text}"),
        None => format!("{origin}: {message}"),
    }
}

/// A scenario's text and where it came from.
#[derive(Clone, Debug)]
pub struct Source {
    /// A built-in name or a path.
    pub origin: String,
    /// YAML, or JSON, which is YAML too.
    pub text: Cow<'static, str>,
}

/// The keys that decide how the rest of the file is parsed.
#[derive(Deserialize)]
struct Head {
    format: Option<u32>,
    #[serde(default)]
    params: Params,
}

impl Source {
    /// Text from anywhere. `origin` names it in errors.
    pub fn new(origin: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self { origin: origin.into(), text: text.into() }
    }

    /// The built-in scenarios, by name.
    pub fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|&(name, text)| Self::new(name, text))
    }

    /// Reads a file.
    pub fn file(path: &Path) -> Result<Self, Error> {
        let origin = path.display().to_string();
        match fs::read_to_string(path) {
            Ok(text) => Ok(Self::new(origin, text)),
            Err(cause) => Err(Error::Read { origin, cause }),
        }
    }

    /// The built-in scenario of that name, or else the file.
    pub fn find(name: &str) -> Result<Self, Error> {
        if let Some(&(name, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
            return Ok(Self::new(name, text));
        }
        if Path::new(name).exists() {
            return Self::file(Path::new(name));
        }
        Err(Error::Unknown { name: name.into(), nearest: nearest(name, BUILT_IN.iter().map(|(known, _)| *known)) })
    }

    /// The parameters that the scenario declares.
    pub fn params(&self) -> Result<Params, Error> {
        let head: Option<Head> = yaml::parse(&self.text, &self.origin)?;
        let head = head.ok_or_else(|| self.error_at(0, "the file is empty; a scenario needs `steps` or `on`"))?;
        match head.format {
            None | Some(FORMAT) => Ok(head.params),
            Some(other) => Err(self.error_at(0, &format!("this is format {other}, and this release reads {FORMAT}"))),
        }
    }

    /// Parses and checks the scenario, with some of its parameters set.
    pub fn parse(&self, set: &[(String, String)]) -> Result<Scenario, Error> {
        self.parse_within(set, Reach::OwnFolders)
    }

    /// As [`parse`](Self::parse), for an agent that has this [`reach`](crate::engine::EngineConfig::reach).
    pub fn parse_within(&self, set: &[(String, String)], reach: Reach) -> Result<Scenario, Error> {
        let mut params = self.params()?;
        for (name, text) in set {
            let known = choices(params.keys());
            let outcome = match params.get_mut(name) {
                Some(param) => param.set(text).map_err(|cause| cause.to_string()),
                None => Err(format!("there is no such parameter; this scenario has: {known}")),
            };
            outcome.map_err(|cause| self.error_at(0, &format!("--set {name}: {cause}")))?;
        }
        let mut scenario: Scenario = with_params(&params, || yaml::parse(&self.text, &self.origin))?;
        scenario.params = params;
        validate_with(&scenario, reach, &[]).map_err(|(line, message)| self.error_at(line, &message))?;
        Ok(scenario)
    }

    /// The text of a line, counted from 1.
    pub fn line(&self, line: u32) -> Option<&str> {
        self.text.lines().nth((line as usize).checked_sub(1)?)
    }

    /// An error that quotes a line. Line 0 stands for the whole file.
    #[doc(hidden)]
    pub fn error_at(&self, line: u32, message: &str) -> Error {
        let line = self.line(line).map(|text| (line, text.to_owned()));
        Error::Invalid { origin: self.origin.clone(), line, message: message.into() }
    }
}
