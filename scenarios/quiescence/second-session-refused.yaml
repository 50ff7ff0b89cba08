about: The agent hosts one session, so a second session/new fails and the first must go on.
needs: [stays_connected]
agent:
  dialect: prime-agent
steps:
  - expect: session/prompt
  - end_turn
  - user: new_session
  - user: { prompt: second-prompt }
  - expect: session/prompt
  - say: SECOND-ANSWER
  - end_turn
then:
  - shows: SECOND-ANSWER
