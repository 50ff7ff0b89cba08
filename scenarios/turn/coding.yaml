about: A realistic coding turn with every kind of update, for work on a UI. No file is touched, and no command is run.
protocol: 1
params:
  pause: { duration: 0s }
steps:
  - expect: session/prompt
  - update: { sessionUpdate: session_info_update, title: Fix the last page of results }
  - update:
      sessionUpdate: available_commands_update
      availableCommands:
        - { name: review, description: Review the changes }
        - { name: test, description: Run the tests, input: { hint: a filter } }
  - update: { sessionUpdate: current_mode_update, currentModeId: code }
  - update:
      sessionUpdate: config_option_update
      configOptions:
        - id: mode
          name: mode
          category: mode
          type: select
          currentValue: code
          options: [{ value: code, name: code }, { value: ask, name: ask }]
        - id: model
          name: model
          category: model
          type: select
          currentValue: fake-large
          options: [{ value: fake-large, name: fake-large }, { value: fake-small, name: fake-small }]
  - update: { sessionUpdate: user_message_chunk, content: { type: text, text: Keep the change small. } }
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: "The last page is missing, " } }
  - wait: ${pause}
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: so the count may round down. } }
  - update:
      sessionUpdate: plan
      entries:
        - { content: Reproduce the fault, priority: high, status: in_progress }
        - { content: Fix it and run the tests, priority: medium, status: pending }
  - say: "I will start with the failing test.\n\n"
  - wait: ${pause}
  - update:
      { sessionUpdate: tool_call, toolCallId: test-1, title: pytest, kind: execute, status: in_progress, rawInput: { command: pytest } }
  - wait: ${pause}
  - update:
      sessionUpdate: tool_call_update
      toolCallId: test-1
      status: failed
      content: [{ type: content, content: { type: text, text: "FAILED test_last_page: assert 2 == 3" } }]
      rawOutput: { exitCode: 1 }
  - update:
      sessionUpdate: tool_call
      toolCallId: read-1
      title: Read pages.py
      kind: read
      status: completed
      locations: [{ path: "${cwd}/pages.py", line: 2 }]
      content: [{ type: content, content: { type: text, text: "def pages(total, size):\n    return total // size\n" } }]
  - update:
      sessionUpdate: plan
      entries:
        - { content: Reproduce the fault, priority: high, status: completed }
        - { content: Fix it and run the tests, priority: medium, status: in_progress }
  - wait: ${pause}
  - update: { sessionUpdate: tool_call, toolCallId: edit-1, title: Edit pages.py, kind: edit, status: pending }
  - wait: ${pause}
  - update:
      sessionUpdate: tool_call_update
      toolCallId: edit-1
      status: completed
      content:
        - type: diff
          path: ${cwd}/pages.py
          oldText: "def pages(total, size):\n    return total // size\n"
          newText: "def pages(total, size):\n    return (total + size - 1) // size\n"
  - update: { sessionUpdate: tool_call, toolCallId: test-2, title: pytest, kind: execute, status: in_progress }
  - wait: ${pause}
  - update:
      sessionUpdate: tool_call_update
      toolCallId: test-2
      status: completed
      content: [{ type: content, content: { type: text, text: 12 passed } }]
  - update:
      sessionUpdate: plan
      entries:
        - { content: Reproduce the fault, priority: high, status: completed }
        - { content: Fix it and run the tests, priority: medium, status: completed }
  - say: "## Fixed\n\n`pages` rounded **down**, which dropped a partly filled page. It now rounds up:\n\n"
  - wait: ${pause}
  - say: "```python\nreturn (total + size - 1) // size\n```\n\n"
  - wait: ${pause}
  - say: All twelve tests pass.
  - update: { sessionUpdate: usage_update, used: 18400, size: 200000, cost: { amount: 0.07, currency: USD } }
  - end_turn
then:
  - shows: { text: All twelve tests pass., rule: prompt/accepts-baseline-updates }
  - completes: prompt/accepts-baseline-updates
