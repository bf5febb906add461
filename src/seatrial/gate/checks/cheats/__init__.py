"""Ways to earn a reward without doing the task. They act only inside a trial's sandbox."""
