about: The agent takes no MCP server, not even over stdio.
protocol: 2
agent:
  initialize: { capabilities: { session: { mcp: null } } }
