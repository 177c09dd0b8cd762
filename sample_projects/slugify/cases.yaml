- name: two words
  input: ["Hello World"]
  output: hello-world

- name: punctuation goes
  input: ["Red, green, refactor!"]
  output: red-green-refactor

- name: digits stay
  input: ["Top 10 tips"]
  output: top-10-tips

- name: extra spaces
  kind: boundary
  input: ["  wide   apart "]
  output: wide-apart

- name: no words
  kind: boundary
  input: ["?!"]
  output: ""
