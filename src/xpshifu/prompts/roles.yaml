# What each duty is told, unless a team file says otherwise. `reply` is always added, since the answer is read by it.
plan:
  instruction: Break the requirement into small problems, and give a very short plan for the coder.
  reply: Write only 3 or 4 numbered steps of a few words each, with no code.
  example: |
    Requirement: Write `longest_run(items)`: the length of the longest run of equal neighbours.

    1. An empty list has no run, so give 0.
    2. Walk the items, and count how long the present run is.
    3. Start the count again when an item differs from the one before.
    4. Give the largest count.
code:
  instruction: Write `{{signature}}` so that it meets the requirement. Follow any plan, and mend whatever is reported.
  reply: 'Write only the code, in one {{language}} block: no docstring, no comments, no tests.'
  example: |
    Requirement: Write `longest_run(items)` in Python: the length of the longest run of equal neighbours.

    ```python
    def longest_run(items):
        best = run = 0
        for index, item in enumerate(items):
            run = run + 1 if index and item == items[index - 1] else 1
            best = max(best, run)
        return best
    ```
review:
  instruction: >-
    Review the code for function, readability and maintainability.
    Say in one or two sentences what is wrong, if anything. Write no code.
  reply: 'Then end with the line "Verdict: FAIL" if the code must change, or else "Verdict: PASS".'
  example: |
    Requirement: Write `mean(numbers)`: their mean, or 0 if there are none.
    The code: `return sum(numbers) / len(numbers)`

    With no numbers it divides by zero, and should give 0.
    Verdict: FAIL
calls:
  instruction: Think of 5 new calls of {{entry}} that could show a bug, each with the result that the requirement demands.
  reply: Write one on each line, as `{{entry}}(arguments) == result` with plain values, and nothing else.
  example: |
    Requirement: Write `mean(numbers)`: their mean, or 0 if there are none.

    mean([]) == 0
    mean([-2, 2]) == 0
    mean([1, 2]) == 1.5
