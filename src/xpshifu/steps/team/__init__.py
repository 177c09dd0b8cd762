"""Self-collaboration: roles take turns at a shared blackboard, and the cases still decide."""
