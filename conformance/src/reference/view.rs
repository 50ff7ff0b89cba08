//! What the user is told besides the agent's message, as lines on stderr. Nothing is fetched or opened.

use std::collections::HashMap;

use serde_json::Value;

#[derive(Default)]
pub(super) struct View {
    /// Each tool call's title. Its id is unique only within its session.
    titles: HashMap<(String, String), String>,
}

impl View {
    /// A kind of update that is not known is passed over.
    pub fn show(&mut self, session: &str, update: &Value) {
        let text = |key: &str| update[key].as_str().unwrap_or_default();
        let what = match text("sessionUpdate") {
            "tool_call" | "tool_call_update" => {
                // An update is a patch, so the title stays unless there is a new one.
                let title = self.titles.entry((session.into(), text("toolCallId").into())).or_default();
                if let Some(new) = update["title"].as_str() {
                    new.clone_into(title);
                }
                format!("tool {title}: {}", text("status"))
            }
            "notice" => format!("{}: {} {}", text("severity"), text("title"), text("description")),
            "plan" => format!("plan: {}", update["entries"]),
            "plan_update" => format!("plan: {}", update["plan"]),
            "plan_removed" => format!("plan {} removed", text("planId")),
            "compaction_update" => format!("compaction {}: {}", text("compactionId"), text("status")),
            "subagent_update" => format!("subagent {} {}: {}", text("sessionId"), text("title"), update["state"]),
            _ => return,
        };
        line(&format!("[{session}] {what}"));
    }
}

/// The agent's words can hold control sequences and invisible characters, so those are spelled out.
pub(super) fn line(text: &str) {
    let escape = |c: char| if "\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    eprintln!("{}", text.chars().take(2000).map(escape).collect::<String>());
}
