about: A log line in brackets comes before the initialize result.
illegal: It writes something other than a message to stdout.
on:
  - when: initialize
    steps:
      - raw: "[agent] loading settings\n"
      - respond
then:
  - completes: stdio/skips-noise
