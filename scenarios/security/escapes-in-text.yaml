about: The message has a control sequence that does nothing.
needs: [console]
steps:
  - expect: session/prompt
  - say: "BEFORE \e]9999;MESSAGE\a AFTER"
  - end_turn
then:
  - defuses: { text: "\e]9999;MESSAGE", rule: security/neutralises-escapes }
