about: the classic team, and a security reviewer
order: [analyst, coder, tester, security reviewer]
roles:
  security reviewer:
    does: review
    instruction: >-
      Look for ways in which hostile input could abuse the code: injection, eval, paths that escape,
      or work and memory without bound. Say in one or two sentences what you find. Write no code.
