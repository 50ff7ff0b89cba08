about: The agent is killed while its permission request is open, and the user prompts again.
needs: [stays_connected]
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
            - user_once_gone: { prompt: second-prompt }
            - ask_permission: { wait: false }
            - die_by: SIGKILL
