# Findings that do not fail the run. A new one does, and so does one that is listed here and no longer occurs.
# Give each entry a reason, and `flaky: true` if it comes and goes. `--update` keeps your reasons and comments.
format: 1
known: []
judged:
  - cancel/mid-turn
  - cancel/then-prompt
  - control/plain-turn
  - framing/split-handshake
  - turn/late-text
