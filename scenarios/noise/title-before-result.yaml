about: A window-title sequence stands before the initialize result, on its line. For a client that skips that line, a clean one follows.
protocol: 1
illegal: It writes something other than a message to stdout.
on:
  - when: initialize
    steps:
      - together:
          - raw: "\e]0;agent\a{\"jsonrpc\":\"2.0\",\"id\":${request_id},\"result\":{\"protocolVersion\":1}}\n"
          - respond
then:
  - completes: stdio/skips-noise
