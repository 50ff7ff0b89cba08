//! The text of the agent's messages, which comes in chunks or, in v2, whole.

use std::collections::HashMap;

use serde_json::Value;

/// Each message's text so far, by `messageId`.
#[derive(Default)]
pub(super) struct Messages(HashMap<String, String>);

impl Messages {
    /// Applies an update, and returns the text that the user has yet to see.
    ///
    /// Printed text cannot be taken back. A whole message that starts with the text so far adds only the rest, and any
    /// other is shown in full.
    pub fn apply(&mut self, update: &Value) -> Option<String> {
        let id = update["messageId"].as_str();
        match update["sessionUpdate"].as_str()? {
            "agent_message_chunk" => {
                let chunk = update["content"]["text"].as_str()?;
                if let Some(id) = id {
                    self.0.entry(id.into()).or_default().push_str(chunk);
                }
                Some(chunk.into())
            }
            "agent_message" => {
                // No `content` leaves the message as it is, and null clears it.
                let blocks = update.get("content")?.as_array().map_or(&[][..], Vec::as_slice);
                let whole: String = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
                let before = self.0.insert(id?.into(), whole.clone()).unwrap_or_default();
                let unseen = whole.strip_prefix(&before).unwrap_or(&whole);
                (!unseen.is_empty()).then(|| unseen.into())
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_whole_message_shows_only_what_is_new() {
        let text = |text| json!({"type": "text", "text": text});
        let chunk = |part| json!({"sessionUpdate": "agent_message_chunk", "messageId": "m", "content": text(part)});
        let whole = |content| json!({"sessionUpdate": "agent_message", "messageId": "m", "content": content});
        let steps = [
            (chunk("a"), Some("a")),
            (whole(json!([text("a")])), None),
            (json!({"sessionUpdate": "agent_message", "messageId": "m"}), None),
            (whole(json!([text("a"), text("b")])), Some("b")),
            (whole(json!([text("c")])), Some("c")),
            (whole(Value::Null), None),
            (whole(json!([text("c")])), Some("c")),
        ];
        let mut messages = Messages::default();
        for (update, shown) in steps {
            assert_eq!(messages.apply(&update).as_deref(), shown, "{update}");
        }
    }
}
