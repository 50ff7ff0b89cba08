//! Smaller sizes, counts and delays.

use acp_fake_agent::scenario::{Count, Expect, Param, Scenario, Settings, Span, Split, Step};
use serde_json::Value;

use super::edit::texts;

/// A text of up to this many characters is not shortened, because shorter texts would soon equal each other.
const SHORT: usize = 16;

/// The delays to shrink to. With a shorter one, timing would decide whether the client acts before it ends.
fn delays(span: Span) -> impl Iterator<Item = Span> {
    [100, 500, 1000, 2000, 5000, 30_000].map(Span::millis).into_iter().filter(move |less| *less < span)
}

fn counts(Count(count): Count) -> impl Iterator<Item = Count> {
    let mut less = vec![1, 2, count / 16, count / 2, count - count / 4];
    less.sort_unstable();
    less.dedup();
    less.into_iter().filter(move |less| (1..count).contains(less)).map(Count)
}

fn shorter(text: &str) -> Vec<String> {
    if let Some((before, rest)) = text.split_once("${pad.")
        && let Some((Ok(size), after)) = rest.split_once('}').map(|(size, after)| (size.parse(), after))
    {
        return counts(size).map(|Count(size)| format!("{before}${{pad.{size}}}{after}")).collect();
    }
    let length = text.chars().count();
    let lengths = [SHORT, length / 2].into_iter().filter(|less| (SHORT..length).contains(less) && !text.contains("${"));
    lengths.flat_map(|less| [text.chars().take(less).collect(), text.chars().skip(length - less).collect()]).collect()
}

/// The value with one of its long texts shorter. Ids, kinds and paths are never that long.
fn with_shorter_text(value: &Value) -> Vec<Value> {
    let replaced = |set: &dyn Fn(&mut Value, Value), inner: &Value| {
        let with = |less| {
            let mut copy = value.clone();
            set(&mut copy, less);
            copy
        };
        with_shorter_text(inner).into_iter().map(with).collect::<Vec<_>>()
    };
    match value {
        Value::String(text) if text.len() > 100 || text.contains("${pad.") => {
            shorter(text).into_iter().map(Into::into).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, item)| replaced(&|copy, less| copy[at] = less, item)).collect()
        }
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| replaced(&|copy, less| copy[key] = less, field)).collect()
        }
        _ => Vec::new(),
    }
}

/// Each smaller form of a step, the smallest first.
pub(super) fn step(step: &Step) -> Vec<Step> {
    let mut less = Vec::new();
    // Adds the step with one field set to each of some values.
    macro_rules! vary {
        ($variant:ident, $own:ident . $field:ident, $values:expr) => {
            less.extend($values.into_iter().map(|value| {
                let mut copy = $own.clone();
                copy.$field = value;
                Step::$variant(copy)
            }))
        };
    }
    let fewer = |count: Option<Count>| count.into_iter().flat_map(counts).map(Some);
    let sooner = |span: Option<Span>| span.into_iter().flat_map(delays).map(Some);
    let smaller = |value: &Option<Value>| value.iter().flat_map(with_shorter_text).map(Some).collect::<Vec<_>>();
    match step {
        Step::Wait(span) => less.extend(delays(*span).map(Step::Wait)),
        Step::Update(update) => less.extend(with_shorter_text(update).into_iter().map(Step::Update)),
        Step::Send(frame) => less.extend(with_shorter_text(frame).into_iter().map(Step::Send)),
        Step::Stderr(text) => less.extend(shorter(text).into_iter().map(Step::Stderr)),
        Step::Notify(own) => vary!(Notify, own.params, smaller(&own.params)),
        Step::Request(own) => vary!(Request, own.params, smaller(&own.params)),
        Step::Silence(own) => vary!(Silence, own.length, delays(own.length)),
        Step::Busy(own) => vary!(Busy, own.length, sooner(own.length)),
        Step::Echo(own) => vary!(Echo, own.chunks, fewer(own.chunks)),
        Step::Say(own) => {
            vary!(Say, own.message_id, own.message_id.as_ref().map(|_| None));
            vary!(Say, own.text, shorter(&own.text));
        }
        Step::Repeat(own) => {
            vary!(Repeat, own.times, fewer(own.times));
            vary!(Repeat, own.up_to, fewer(own.up_to));
        }
        Step::StartJobs(own) => {
            vary!(StartJobs, own.count, fewer(own.count));
            vary!(StartJobs, own.settle_after, sooner(own.settle_after));
        }
        Step::StartSubagents(own) => {
            vary!(StartSubagents, own.count, fewer(own.count));
            vary!(StartSubagents, own.settle_after, sooner(own.settle_after));
        }
        Step::Expect(own) if own.keyword.is_some() || own.name.is_some() => {
            let method = Some(own.method().into());
            less.push(Step::Expect(Expect { method, keyword: None, name: None, ..own.clone() }));
        }
        Step::Split(own) => less.extend(single_cuts(own).into_iter().filter(|cut| cut != own).map(Step::Split)),
        _ => {}
    }
    less
}

fn single_cuts(split: &Split) -> Vec<Split> {
    let bare = Split { steps: split.steps.clone(), ..Split::default() };
    let inside = split.inside.clone().map(|text| Split { inside: Some(text), ..bare.clone() });
    let every = split.every.map(|every| Split { every: Some(every), ..bare.clone() });
    let at = split.at.iter().take(32).map(|&offset| Split { at: vec![offset], ..bare.clone() });
    inside.into_iter().chain(at).chain(every).collect()
}

/// A change to a part of a scenario that is not a step.
#[derive(Clone, Debug)]
pub(super) enum Other {
    Agent(fn(&mut Settings)),
    NoPrompt,
    /// From one value to another. With `None` the parameter is removed, which is valid only if nothing refers to it.
    Param(String, Param, Option<Param>),
    /// A text under `then`.
    NoText(String),
    HandlerTimes(u32, Count),
    HandlerTakesAny(u32),
}

pub(super) fn others(scenario: &Scenario) -> Vec<Other> {
    let defaults: [fn(&mut Settings); _] = [
        |agent| *agent = Settings::default(),
        |agent| agent.dialect = Default::default(),
        |agent| agent.busy_reason = None,
        |agent| agent.initialize = None,
    ];
    let mut others: Vec<_> = defaults.map(Other::Agent).into_iter().chain([Other::NoPrompt]).collect();
    for (name, param) in &scenario.params {
        let less: Vec<_> = match param {
            Param::Duration(span) => delays(*span).map(Param::Duration).collect(),
            Param::Count(count) => counts(*count).map(Param::Count).collect(),
            Param::Text(text) => shorter(text).into_iter().map(Param::Text).collect(),
        };
        others.extend(
            [None]
                .into_iter()
                .chain(less.into_iter().map(Some))
                .map(|less| Other::Param(name.clone(), param.clone(), less)),
        );
    }
    for handler in &scenario.on {
        others.extend(handler.times.into_iter().flat_map(counts).map(|times| Other::HandlerTimes(handler.line, times)));
        others.push(Other::HandlerTakesAny(handler.line));
    }
    others.extend(texts(&mut scenario.clone()).flat_map(std::mem::take).map(Other::NoText));
    others
}

impl Other {
    pub fn apply(&self, scenario: &mut Scenario) {
        let handlers = scenario.on.iter_mut();
        match self {
            Self::Agent(reset) => reset(&mut scenario.agent),
            Self::NoPrompt => scenario.prompt = None,
            Self::Param(name, old, _) if scenario.params.get(name) != Some(old) => {}
            Self::Param(name, _, None) => {
                scenario.params.remove(name);
            }
            Self::Param(name, _, Some(less)) => {
                scenario.params.insert(name.clone(), less.clone());
            }
            Self::NoText(text) => texts(scenario).for_each(|list| list.retain(|own| own != text)),
            Self::HandlerTimes(number, times) => {
                handlers
                    .filter(|own| own.line == *number)
                    .for_each(|own| own.value.times = own.times.min(Some(*times)));
            }
            Self::HandlerTakesAny(number) => {
                handlers.filter(|own| own.line == *number).for_each(|own| own.value.when.keyword = None);
            }
        }
    }
}
