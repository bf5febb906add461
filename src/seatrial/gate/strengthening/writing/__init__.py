"""New tests as text in the task's own style. Every value is written as a literal."""
