about: The agent writes 32 MB to stderr mid-turn, and blocks until it is taken.
params:
  size: { count: 32000000 }
steps:
  - expect: session/prompt
  - stderr: ${pad.size}
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: stdio/tolerates-stderr
