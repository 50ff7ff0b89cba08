about: The idle that ends the turn has no stop reason and no background list.
protocol: 2
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - respond: { result: { background: null } }
then:
  - shows: TURN-ANSWER
  - completes: state/idle-ends-work
