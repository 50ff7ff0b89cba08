about: The turn stops with max_turn_requests.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER # as in the control turn, so that only the ending differs
  - end_turn: max_turn_requests
then:
  - completes: prompt/accepts-stop-reasons
