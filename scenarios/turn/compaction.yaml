about: The context is compacted mid-turn.
needs: [capability: session.compaction]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: compaction_update, compactionId: compaction-1, status: in_progress }
  - update:
      sessionUpdate: compaction_summary_chunk
      compactionId: compaction-1
      content: { type: text, text: So far }
  - update: { sessionUpdate: compaction_update, compactionId: compaction-1, status: completed }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-advertised-updates }
  - completes: prompt/accepts-advertised-updates
