"""The white agent: answers a question with the tools of any MCP server. Internal.

`agent` binds the relevant tools (`selection`, `binding`), then runs generate, reflect, revise over the one loop in
`loop`. A dialect (`dialects`) turns the model's replies into actions, and a `toolbox` carries them out.
"""
