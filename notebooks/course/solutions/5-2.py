def checked_booking(trajectory, state):
    if trajectory is None:
        return None
    commands = [call.command for call in trajectory.calls]
    if not any("> /app/booking.json" in command for command in commands):
        return None
    return "cat /app/booking.json" in commands
