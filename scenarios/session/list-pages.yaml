about: The session list has two pages, joined by a cursor that does not survive being parsed or escaped.
needs: [calls: session/list]
on:
  - when: { method: session/list, params: { cursor: { $absent: true } } }
    steps:
      - respond: { result: { sessions: [], nextCursor: " 007+/=%2Fé " } }
  - when: { method: session/list, params: { cursor: " 007+/=%2Fé " } }
    times: 25 # so that a client which never stops still ends
    steps:
      - respond: { result: { sessions: [] } }
