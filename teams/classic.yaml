about: an analyst plans, a coder writes, a tester reviews
order: [analyst, coder, tester]
interactions: 4
