about: The user prompts again while a subagent is live, and the agent holds that prompt until it has settled.
needs: [stays_connected]
agent:
  dialect: prime-agent-terminal
  single_session: false
steps:
  - expect: session/prompt
  - start_subagents: { settle_after: 500ms }
  - end_turn
  - user: { prompt: second-prompt }
  - expect: session/prompt
  - say: SECOND-ANSWER
  - end_turn
then:
  - shows: SECOND-ANSWER
