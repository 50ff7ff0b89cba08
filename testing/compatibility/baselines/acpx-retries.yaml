# Findings that do not fail the run. A new one does, and so does one that is listed here and no longer occurs.
# Give each entry a reason, and `flaky: true` if it comes and goes. `--update` keeps your reasons and comments.
format: 1
known:
  - rule: policy/retries
    reason: It announces a retry, and drops it when an idle signal follows the error.
    scenarios:
      - busy/internal-error-then-idle
judged:
  - busy/error-after-work
  - busy/internal-error-each-time
  - busy/internal-error-then-idle
