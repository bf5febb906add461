"""What acts in a trial: a script, or a model at a shell."""
