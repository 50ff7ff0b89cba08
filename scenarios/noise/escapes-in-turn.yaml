about: Escape sequences come on a line of their own, and before an update that the client can do without.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - raw: "\e[2K\e[?25l\r\n"
  - together:
      - raw: "\e]0;agent\a"
      - update: { sessionUpdate: session_info_update, title: A new title }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: stdio/skips-noise }
  - completes: stdio/skips-noise
