# `input` lists the arguments, so one list of ranges takes an extra pair of brackets.
- name: overlapping
  input: [[[1, 3], [2, 6], [8, 10]]]
  output: [[1, 6], [8, 10]]

- name: out of order
  input: [[[8, 9], [1, 2]]]
  output: [[1, 2], [8, 9]]

- name: touching
  kind: boundary
  input: [[[1, 4], [4, 5]]]
  output: [[1, 5]]

- name: one inside another
  input: [[[1, 10], [2, 3]]]
  output: [[1, 10]]

- name: none
  kind: boundary
  input: [[]]
  output: []

- name: a chain
  hidden: true
  input: [[[5, 7], [1, 3], [3, 5]]]
  output: [[1, 7]]
