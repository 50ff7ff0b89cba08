# chuk-acp's interactive mode, which takes several prompts.
command: [chuk-acp, client, "{agent}"]
terminal: true
ready_text: "You:"
actions:
  prompt: { line: "{prompt}" }
  quit: { line: /quit }
