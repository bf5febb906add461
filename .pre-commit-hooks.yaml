- id: seatrial-lint
  name: seatrial lint
  description: Check that each changed Harbor task's instruction and tests agree.
  entry: seatrial lint --files --quiet
  language: python
  # One run for all the files, so that no task is reported twice.
  require_serial: true
