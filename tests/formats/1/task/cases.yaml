# The Shifu's own comment.
- name: two
  input: [2]
  output: 4

- name: three   # and another
  input: [3]
  output: 6

- name: negative
  input: [-1]
  raises: ValueError

- {name: large, kind: boundary, kwargs: {n: 100000000000000000000}, output: 200000000000000000000, hidden: true, why: past 64 bits}
- {input: [0.25], output: 0.5, tolerance: 0.001}
- {kind: invalid, input: [-7], raises: {type: ValueError, contains: "7"}}
