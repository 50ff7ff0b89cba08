about: The prompts of two sessions are answered in the opposite order, with different stop reasons.
steps:
  - expect: { method: session/prompt, as: first }
  - user: new_session
  - user: { prompt: { text: second-prompt, session: 2 } }
  - expect: { keyword: second-prompt, or_skip: the client does not run two turns at once on one connection }
  - end_turn: max_tokens
  - return_to: first
  - end_turn: refusal
