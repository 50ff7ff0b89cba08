about: A chunk with characters of every length arrives one byte at a time.
steps:
  - expect: session/prompt
  - split:
      every: 1
      steps:
        - say: BYTES-é€😀-END
  - end_turn
then:
  - shows: { text: BYTES-é€😀-END, rule: stdio/reassembles-frames }
  - completes: stdio/reassembles-frames
