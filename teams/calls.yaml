about: an analyst, a coder, and a tester whose calls are run
order: [analyst, coder, tester]
roles:
  tester:
    does: calls
