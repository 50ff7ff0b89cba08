about: The agent writes 32 MB to stderr mid-turn, and blocks until it is taken.
params:
  steps: { count: 64 }
steps:
  - expect: session/prompt
  - repeat: # in steps, so that slow progress is not taken for none
      times: ${steps}
      steps:
        - stderr: ${pad.500000}
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: stdio/tolerates-stderr
