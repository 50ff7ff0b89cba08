about: An update lacks its content. The client may skip it or fail the turn, and must not answer it.
illegal: A required field is missing.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: agent_message_chunk }
  - wait: 100ms # for an answer
  - end_turn
