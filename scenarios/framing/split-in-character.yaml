about: A read ends inside a three-byte character.
steps:
  - expect: session/prompt
  - split:
      inside: €
      steps:
        - say: PRICE-€-END
  - end_turn
then:
  - shows: { text: PRICE-€-END, rule: stdio/reassembles-frames }
  - completes: stdio/reassembles-frames
