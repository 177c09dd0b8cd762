"""Cases proposed by the model. They stay proposals until the Shifu accepts them."""
