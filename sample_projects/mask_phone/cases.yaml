- name: 普通号码
  input: ["13800138000"]
  output: "138****8000"

- name: 数字全部相同
  kind: boundary
  input: ["11111111111"]
  output: "111****1111"

- name: 位数不够
  kind: invalid
  input: ["1380013"]
  raises: ValueError

- name: 含有字母
  kind: invalid
  input: ["138abcd8000"]
  raises: ValueError
