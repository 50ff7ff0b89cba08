# Findings that do not fail the run. A new one does, and so does one that is listed here and no longer occurs.
# Give each entry a reason, and `flaky: true` if it comes and goes. `--update` keeps your reasons and comments.
format: 1
known:
  - rule: rpc/version-field
    reason: "TODO: Add the field where messages are serialized, for responses too."
    scenarios:
      - control/plain-turn
judged:
  - control/plain-turn
  - project/own
