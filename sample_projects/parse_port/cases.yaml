- name: usual port
  input: ["8080"]
  output: 8080

- name: lowest port
  kind: boundary
  input: ["1"]
  output: 1

- name: highest port
  kind: boundary
  input: ["65535"]
  output: 65535

- name: below range
  kind: invalid
  input: ["0"]
  raises: ValueError

- name: above range
  kind: invalid
  input: ["65536"]
  raises: ValueError
  why: one past the top

- name: not a number
  kind: invalid
  input: ["http"]
  raises: ValueError
