about: In the middle of the answer come a title and a chunk for a session that this client never used.
illegal: It sends updates for a session that the client does not have.
steps:
  - expect: session/prompt
  - say: "ANSWER-START "
  - for_session:
      id: another-session
      steps:
        - update: { sessionUpdate: session_info_update, title: A title from another window }
        - say: "STRAY-TEXT "
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: [ANSWER-START, TURN-ANSWER]
  - hides: { text: ANSWER-START STRAY-TEXT TURN-ANSWER, verbatim: true, rule: display/unknown-session-apart }
  - hides: { text: Traceback (most recent call last), stderr: true, rule: display/unknown-session-apart }
