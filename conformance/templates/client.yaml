## How acp-conformance starts this project's client, from the folder that holds acp-tests/.
## {agent} is the fake agent's path and {prompt} the user's text. `acp-conformance schema profile` describes every key.

## Each scenario has an empty home folder. Give the client the settings that it needs.
## Keep secrets out of this file: {from_env:NAME} stands for the value of an environment variable.
# env:
#   MY_CLIENT_AGENT: "{agent}"
# files:
#   .config/my-client/settings.json: '{"agent": "{agent}"}'

## Scenarios in which the user has to act are skipped until the profile says how.
# actions:
#   cancel: { signal: SIGINT }

## With no policy, every sensible way to treat a busy agent passes. A declared one is held exactly.
# policy:
#   retry: { times: 1, after: idle, timeout: 2s }
#   waits_for_quiescence: true
