# The calling check: for each request, the call that the model should make.
- ask: What is my newest email?
  call: latest_message()
- ask: Did I get anything from billing@example.com?
  call: messages_from("billing@example.com")
- ask: How many messages have I not read yet?
  call: count_unread()
