"""The white agent: answers a question with the tools of any MCP server. Internal.

`assistant` screens and classifies a request (`guard`, `intents`, `skills`), whichever way it came in (`server`). Then
`agent` binds the relevant tools (`selection`, `binding`), then runs generate, reflect, revise over the one loop in
`loop`. A dialect (`dialects`) turns the model's replies into actions, and a `toolbox` carries them out.
"""
