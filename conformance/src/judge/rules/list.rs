//! Paging through `session/list`.

use acp_fake_agent::wire;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

use super::{Gap, Rule};
use crate::{
    conversation::{Frame, Side},
    judge::{
        Level::Must,
        context::Context,
        results::{RuleResults, violation},
        rules::check::{NAMED, safety},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: STOPS,
        level: Must,
        summary: "Ask for no further page after one that has no `nextCursor`.",
        why: "That is the only sign of the end. A page can be full and still be the last.",
        fix: "Loop on the cursor, not on the size of the page.",
        spec: Some("v1/session-list#pagination"),
        check: NAMED,
    },
    Rule {
        id: "list/cursor-opaque",
        level: Must,
        summary: "Pass a cursor back unchanged, and only to the connection that gave it.",
        why: "Its content is the agent's own, and may mean nothing once changed or kept for later.",
        fix: "Copy `nextCursor` to `cursor` as a string. Start from the first page after a restart.",
        spec: Some("v1/session-list#pagination"),
        check: safety(cursors),
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "list/cursor-opaque",
        limit: "No action lists sessions, so this and `list/stops-without-cursor` judge recordings, and clients that \
                list in the course of a plain turn.",
    },
    Gap::Unchecked { id: "list/roots-not-merged", level: Must, why: "It concerns what the client stores." },
];

const STOPS: &str = "list/stops-without-cursor";

fn cursors(context: &Context, results: &mut RuleResults) {
    let is_list = |frame: &&Frame| frame.method == wire::LIST_SESSIONS;
    // For each connection: the cursors that the agent has given, and whether its latest page was the last.
    let mut connections = HashMap::<usize, (HashSet<&Value>, bool)>::new();
    for frame in context.conversation.frames.iter().filter(is_list) {
        let (given, is_at_end) = connections.entry(frame.process).or_default();
        if frame.side == Side::Agent && frame.error().is_none() {
            let next = &frame.json["result"]["nextCursor"];
            given.insert(next);
            *is_at_end = next.is_null();
            if *is_at_end {
                results.report_as(Some(STOPS), RuleResults::held);
            }
        }
        match &frame.params()["cursor"] {
            _ if frame.side == Side::Agent || !frame.has_schema => {}
            // Starting over is always allowed.
            Value::Null => {}
            cursor if given.contains(cursor) => results.held(),
            cursor if *is_at_end => results.report_as(Some(STOPS), |results| {
                let got = format!("a request with the cursor {}", wire::brief(cursor));
                results.broken(violation("no further page after the last", got).at(frame));
            }),
            cursor => results.broken(violation("a cursor that this agent gave", wire::brief(cursor)).at(frame)),
        }
    }
}
