//! Paging through `session/list`.

use acp_fake_agent::wire;
use serde_json::Value;

use super::{Gap, Rule};
use crate::{
    conversation::Frame,
    judge::{
        Level::Must,
        context::Context,
        results::{RuleResults, violation},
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
        check: None,
    },
    Rule {
        id: "list/cursor-opaque",
        level: Must,
        summary: "Pass a cursor back unchanged, and only to the connection that gave it.",
        why: "Its content is the agent's own, and may mean nothing once changed or kept for later.",
        fix: "Copy `nextCursor` to `cursor` as a string. Start from the first page after a restart.",
        spec: Some("v1/session-list#pagination"),
        check: Some(cursors),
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
    let lists: Vec<_> = context.calls().filter(|call| call.calls("session/list")).take(1000).collect();
    let page = |list: &Frame| context.conversation.peer(list).filter(|answer| answer.error().is_none());
    for list in &lists {
        let is_earlier = |page: &&Frame| page.process == list.process && page.pos < list.pos;
        let given: Vec<&Value> = lists
            .iter()
            .filter_map(|l| page(l))
            .filter(is_earlier)
            .map(|page| &page.json["result"]["nextCursor"])
            .collect();
        match &list.params()["cursor"] {
            // Starting over is always allowed.
            Value::Null => {}
            cursor if given.contains(&cursor) => results.held(),
            cursor if given.last().is_some_and(|last| last.is_null()) => results.report_as(Some(STOPS), |results| {
                let got = format!("a request with the cursor {}", wire::brief(cursor));
                results.broken(violation("no further page after the last", got).at(list));
            }),
            cursor => results.broken(violation("a cursor that this agent gave", wire::brief(cursor)).at(list)),
        }
        if page(list).is_some_and(|page| page.json["result"]["nextCursor"].is_null()) {
            results.report_as(Some(STOPS), RuleResults::held);
        }
    }
}
