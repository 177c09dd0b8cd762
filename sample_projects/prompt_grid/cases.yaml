- name: no prompts
  kind: boundary
  input: {base: {steps: 10}, prompts: []}
  output: []

- name: one attribute
  input:
    base: {steps: 10}
    prompts:
      - template: a ${animal}
        attributes: {animal: [fox, hare]}
  output:
    - {steps: 10, prompt: a fox}
    - {steps: 10, prompt: a hare}

- name: two attributes
  input:
    base: {steps: 20, width: 512}
    prompts:
      - template: ${colour} ${thing}
        attributes:
          colour: [red, blue]
          thing: [door, boat]
  output:
    - {steps: 20, width: 512, prompt: red door}
    - {steps: 20, width: 512, prompt: red boat}
    - {steps: 20, width: 512, prompt: blue door}
    - {steps: 20, width: 512, prompt: blue boat}
