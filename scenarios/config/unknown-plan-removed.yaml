about: The agent removes a plan that it never announced.
needs: [capability: plan]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: plan_removed, planId: no-such-plan }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: plan/ignores-unknown-removal
