about: A command gets awkward variables in an awkward folder. The next command must get none of them.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/a b é/empty", text: "" }
  - request:
      method: terminal/create
      params:
        command: ${helper}
        args: [print=(, env=FAKE_ONE, print=), env=FAKE_TWO, "print= ", cwd]
        env: [{ name: FAKE_ONE, value: ' a=b "c" $HOME %s C:\new é😀 ' }, { name: FAKE_TWO, value: SECOND-VALUE }]
        cwd: "${dir}/a b é"
      user: allow
      as: first
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${first.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - request:
      method: terminal/create
      params:
        command: ${helper}
        args: [print=BEFORE, env=FAKE_TWO, "print=AFTER ", cwd]
      user: allow
      as: second
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${second.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - wait: 100ms # the exit can be seen before the last output
  - request:
      method: terminal/output
      params: { terminalId: "${first.result.terminalId}" }
      as: seen
      answer: { result: {} }
  - check:
      value: ${seen.result.output}
      is: { $contains: '( a=b "c" $HOME %s C:\new é😀 )SECOND-VALUE' }
      rule: terminal/honours-args-env-cwd
  - check: { value: "${seen.result.output}", is: { $contains: a b é }, rule: terminal/honours-args-env-cwd }
  - request:
      method: terminal/output
      params: { terminalId: "${second.result.terminalId}" }
      answer: { result: { output: { $contains: BEFOREAFTER, $not: { $contains: a b é } } } }
      rule: terminal/honours-args-env-cwd
  - request:
      method: terminal/release
      params: { terminalId: "${first.result.terminalId}" }
  - request:
      method: terminal/release
      params: { terminalId: "${second.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
