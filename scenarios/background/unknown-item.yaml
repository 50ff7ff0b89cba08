about: The only background work is of a type that no client knows.
protocol: 2
needs: [quiescence]
steps:
  - expect: session/prompt
  - respond: { patch: { background: [{ type: _indexer }] } }
  - wait: 400ms
  - state: idle
