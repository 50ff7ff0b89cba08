about: The user types a line with what shells, format strings and markup act on.
prompt: 'Explain unmistakably: 100% %s {0} $1 $HOME "double" ''single'' C:\new\table Vec<T> a&b; *  naïve 日本語 😀 end'
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
