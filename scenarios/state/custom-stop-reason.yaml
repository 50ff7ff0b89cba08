about: The turn ends with a stop reason that no client knows.
protocol: 2
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn: _out_of_budget
then:
  - shows: TURN-ANSWER
  - completes: state/idle-ends-work
