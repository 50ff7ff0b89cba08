about: The first prompt fails because the login has expired.
on:
  - when: session/prompt
    times: 1
    steps:
      - reject: { code: -32000, message: Authentication required }
