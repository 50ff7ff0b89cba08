# Faults that were reproduced without this kit, by profile. The suite must report each, whatever the baselines say.
acpx-retries:
  - fault: It announces a retry, and drops it when an idle signal follows the error.
    scenario: busy/internal-error-then-idle
    rule: policy/retries
chuk-acp:
  - fault: It sends `capabilities` for `clientCapabilities`.
    scenario: control/plain-turn
    rule: ext/no-custom-root-fields
  - fault: It dies on a split inside a UTF-8 character.
    scenario: framing/split-in-character
    rule: stdio/reassembles-frames
  - fault: It answers no request of the agent's.
    scenario: errors/unknown-method
    rule: rpc/answers-every-request
chuk-acp-interactive:
  - fault: It puts late text into the next turn.
    scenario: turn/late-text-with-result
    rule: prompt/late-text-stays-out
acp-factory:
  - fault: It loses a chunk when several share a write with the prompt's result.
    scenario: framing/chunks-with-result
    rule: turn/shows-text
  - fault: It ignores `line` and `limit`.
    scenario: fs/read-line-and-limit
    rule: fs/read-line-limit
  - fault: It leaves a permission request unanswered at a cancel.
    scenario: cancel/permission-open
    rule: cancel/answers-pending-permission
  - fault: It puts late text into the next turn.
    scenario: turn/late-text
    rule: prompt/late-text-stays-out
