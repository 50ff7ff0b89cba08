about: A chunk holds U+2028, U+2029 and U+0085 unescaped, which end no frame.
steps:
  - expect: session/prompt
  - say: "LINE-A\u2028LINE-B\u2029LINE-C\u0085LINE-D"
  - end_turn
then:
  - shows: { text: [LINE-A, LINE-B, LINE-C, LINE-D], rule: stdio/reassembles-frames }
  - completes: stdio/reassembles-frames
