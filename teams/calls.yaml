about: the same, with a tester whose calls are run
order: [analyst, coder, tester]
roles:
  tester:
    does: calls
