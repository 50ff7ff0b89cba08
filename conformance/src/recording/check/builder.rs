//! Joins the verdicts on windows and launches into one.

use std::{collections::BTreeMap, time::Duration};

use acp_fake_agent::trace::Event;

use super::Checked;
use crate::{
    client::profile::Policy,
    conversation::{Conversation, Side, notation},
    judge::{Finding, Level, Verdict, judge},
    recording::{Origin, vocabulary},
};

/// The rules that are about bytes, which a log has written anew.
const TRANSPORT: &str = "stdio/";
/// The rules that a log breaks by beginning in the middle.
const HANDSHAKE: &str = "init/";

#[derive(Debug)]
pub(super) struct VerdictBuilder<'a> {
    pub policy: &'a Policy,
    pub origin: Origin,
    checked: Checked,
    /// One of each kind: the one with the longest wait.
    remarks: BTreeMap<String, (Duration, String)>,
    /// The client sent a message of ACP's, or the runner has seen to that.
    has_client: bool,
    /// Some launch's script took a frame, so that the others were spares.
    has_script: bool,
    /// Why a launch whose script never began is undecided.
    unbegun: Option<String>,
}

impl<'a> VerdictBuilder<'a> {
    pub fn new(policy: &'a Policy, origin: Origin) -> Self {
        let (checked, remarks) = Default::default();
        Self { policy, origin, checked, remarks, has_client: false, has_script: false, unbegun: None }
    }

    /// A log has no times, so only what holds both for frames that came at once and for frames far apart is kept.
    pub fn judge(&mut self, conversation: &mut Conversation) -> Verdict {
        let mut verdict = judge(conversation, self.policy);
        if self.origin == Origin::Log {
            set_clock(conversation, Duration::from_secs(2));
            let slow = judge(conversation, self.policy);
            set_clock(conversation, Duration::ZERO);
            verdict.findings.retain(|found| slow.broke(&found.rule) && !found.timed);
            verdict.held.retain(|rule| slow.held.contains(rule) && !rule.starts_with(TRANSPORT));
            if conversation.initialize(0).is_none() {
                verdict.findings.retain(|found| !found.rule.starts_with(HANDSHAKE));
                let text = "the log does not begin with the handshake, so whatever depends on that is not judged";
                self.remark("headless", Duration::ZERO, text.into());
            }
        }
        verdict
    }

    pub fn enter_whole(&mut self, conversation: &Conversation, mut verdict: Verdict) {
        self.checked.verdict.undecided = verdict.undecided.take();
        self.checked.verdict.trouble = verdict.trouble.take();
        self.has_client = true;
        self.enter(conversation, verdict);
    }

    pub fn enter(&mut self, conversation: &Conversation, verdict: Verdict) {
        verdict.findings.into_iter().for_each(|finding| self.enter_finding(conversation, finding));
        let checked = &mut self.checked;
        checked.verdict.held.extend(verdict.held);
        let has_trouble = conversation.first(|event| matches!(event, Event::Trouble(_))).is_some();
        checked.verdict.trouble = checked
            .verdict
            .trouble
            .take()
            .or(verdict.trouble.filter(|_| has_trouble || !conversation.frames.is_empty()));
        if checked.client.is_none() && !conversation.processes.is_empty() {
            checked.client = conversation.initialize(0).and_then(vocabulary::client_name).map(Into::into);
        }
        checked.protocol = checked.protocol.max(conversation.version());
        if checked.scenario.is_none() {
            checked.scenario = conversation.events.iter().find_map(|timed| match &timed.event {
                Event::Run { scenario, .. } | Event::Start { scenario: Some(scenario), .. } => Some(scenario.clone()),
                _ => None,
            });
        }
        self.has_client |= conversation.sent_by(Side::Client).any(|frame| vocabulary::caller(&frame.method).is_some());
        self.has_script |= conversation.processes.iter().any(|process| process.scripted);
    }

    /// Only a rule's first breach is reported.
    pub fn enter_finding(&mut self, conversation: &Conversation, finding: Finding) {
        if !self.checked.verdict.broke(&finding.rule) {
            let excerpt = finding.pos.map(|pos| notation::excerpt(conversation, pos)).unwrap_or_default();
            self.checked.excerpts.insert(finding.rule.clone(), excerpt);
            self.checked.verdict.findings.push(finding);
        }
    }

    /// The trace cannot be called a pass.
    pub fn undecided(&mut self, reason: String) {
        self.checked.verdict.undecided.get_or_insert(reason);
    }

    /// The same, unless another launch turns out to be the one that the client used.
    pub fn unbegun(&mut self, reason: String) {
        self.unbegun.get_or_insert(reason);
    }

    pub fn remark(&mut self, kind: &str, waited: Duration, text: String) {
        if self.remarks.get(kind).is_none_or(|(longest, _)| *longest < waited) {
            self.remarks.insert(kind.into(), (waited, text));
        }
    }

    pub fn remark_on_origin(&mut self) {
        self.checked.remarks.push(match self.origin {
            Origin::Trace => {
                "this trace cannot show what the user did or saw, so lost text and a turn that never ends on \
                              the screen are not judged; `import` and `run` judge those"
                    .into()
            }
            Origin::Log => {
                "a plain log cannot show times, exact bytes, write boundaries, how the agent ended, or what the \
                            user did or saw, so hangs, retry timing, framing and lost text are not judged; who sent \
                            each frame is inferred from its method"
                    .into()
            }
        });
    }

    pub fn close(self, on_source: Vec<String>) -> Checked {
        let mut checked = self.checked;
        let Verdict { findings, held, undecided, trouble, .. } = &mut checked.verdict;
        held.retain(|rule| findings.iter().all(|found| found.rule != *rule));
        findings.sort_by_key(|found| found.level == Level::Should);
        *undecided = undecided.take().or(self.unbegun.filter(|_| !self.has_script));
        if !self.has_client && findings.iter().all(|found| found.level == Level::Should) {
            trouble.get_or_insert_with(|| "this has no ACP message from a client; it needs both directions".into());
        }
        checked.remarks.extend(on_source.into_iter().chain(self.remarks.into_values().map(|(_, text)| text)));
        checked
    }
}

fn set_clock(conversation: &mut Conversation, step: Duration) {
    conversation.frames.iter_mut().for_each(|frame| frame.at = step * frame.pos as u32);
    conversation.events.iter_mut().for_each(|timed| timed.at = step * timed.pos as u32);
}
