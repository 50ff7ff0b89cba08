about: The agent sends a checklist and a Markdown plan, and removes the first.
protocol: 1
needs: [capability: plan]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: plan_update
      plan: { type: items, planId: plan-1, entries: [{ content: Read the notes, priority: high, status: pending }] }
  - update: { sessionUpdate: plan_update, plan: { type: markdown, planId: plan-2, content: "# Read, then edit" } }
  - update: { sessionUpdate: plan_removed, planId: plan-1 }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-advertised-updates }
  - completes: prompt/accepts-advertised-updates
