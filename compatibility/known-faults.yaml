# Faults that were reproduced without this kit, by profile. The suite must report each, whatever the baselines say.
acpx-retries:
  - fault: It announces a retry, and drops it when an idle signal follows the error.
    scenario: busy/internal-error-then-idle
    rule: policy/retries
chuk-acp:
  - fault: It dies on a split inside a UTF-8 character.
    scenario: framing/split-in-character
    rule: stdio/reassembles-frames
  - fault: It answers no request of the agent's.
    scenario: framing/requests-in-one-write
    rule: rpc/answers-every-request
acp-factory:
  - fault: It loses a chunk when several share a write with the prompt's result.
    scenario: framing/chunks-with-result
    rule: turn/shows-text
