- name: a right guess
  input: [moon, 3]
  steps:
    - {call: guess, input: [o], output: true}
    - {call: shown, output: _oo_}

- name: a wrong guess
  input: [moon, 3]
  steps:
    - {call: guess, input: [x], output: false}
    - {call: lives, output: 2}
    - {call: status, output: playing}

- name: winning
  input: [dad, 3]
  steps:
    - {call: guess, input: [d]}
    - {call: guess, input: [a]}
    - {call: status, output: won}

- name: losing
  kind: boundary
  input: [dad, 1]
  steps:
    - {call: guess, input: [z]}
    - {call: status, output: lost}
