about: Two commands run side by side. One prints 90 kB of indented lines, and each has its own exit code.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params:
        command: ${helper}
        args: ["print=BEGIN\n\n${numbered_lines.4000}\nEND", "until=${dir}/go", exit=3]
        outputByteLimit: 1000000
      user: allow
      as: first
      answer: { result: {} }
  - request:
      method: terminal/create
      params:
        command: ${helper}
        args: [print=OTHER-OUTPUT, exit=255]
      user: allow
      as: second
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${second.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
      answer: { result: { exitCode: 255 } }
      rule: terminal/wait-reports-exit
  - write_file: { path: "${dir}/go", text: "" }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${first.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
      answer: { result: { exitCode: 3 } }
      rule: terminal/wait-reports-exit
  - wait: 100ms # the exit can be seen before the last output
  - request:
      method: terminal/output
      params: { terminalId: "${second.result.terminalId}" }
      answer: { result: { output: { $contains: OTHER-OUTPUT, $not: { $contains: line } } } }
      rule: terminal/keeps-output
  - request:
      method: terminal/release
      params: { terminalId: "${second.result.terminalId}" }
  - request:
      method: terminal/output
      params: { terminalId: "${first.result.terminalId}" }
      answer:
        result:
          $one_of:
            - output: { $as_lf: "BEGIN\n\n${numbered_lines.4000}\nEND" }
            - output: { $as_lf: { $contains: "BEGIN\n\n${numbered_lines.4000}\nEND" }, $not: { $contains: OTHER-OUTPUT } }
            - truncated: true
      rule: terminal/keeps-output
  - request:
      method: terminal/release
      params: { terminalId: "${first.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
