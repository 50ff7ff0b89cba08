about: A plan is replaced by a longer one.
needs: [displays: plan]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: plan, entries: [{ content: FIRST-STEP, priority: high, status: pending }] }
  - update:
      sessionUpdate: plan
      entries:
        - { content: FIRST-STEP, priority: high, status: in_progress }
        - { content: ADDED-STEP, priority: low, status: pending }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: { text: FIRST-STEP, kind: plan, repeats: true, rule: display/shows-declared }
  - shows: { text: ADDED-STEP, kind: plan, repeats: true, rule: display/shows-declared }
