about: The turn stops with max_turn_requests.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER
  - end_turn: max_turn_requests
then:
  - completes: prompt/accepts-stop-reasons
