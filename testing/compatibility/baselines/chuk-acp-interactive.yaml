# Findings that do not fail the run. A new one does, and so does one that is listed here and no longer occurs.
# Give each entry a reason, and `flaky: true` if it comes and goes. `--update` keeps your reasons and comments.
format: 1
known:
  - rule: ext/no-custom-root-fields
    reason: It sends `capabilities` in place of `clientCapabilities`.
    scenarios:
      - control/plain-turn
  - rule: prompt/late-text-stays-out
    reason: It puts text that comes after a result into the next turn.
    scenarios:
      - turn/late-text
      - turn/late-text-with-result
judged:
  - busy/dialect-copilot
  - control/plain-turn
  - turn/late-text
  - turn/late-text-with-result
