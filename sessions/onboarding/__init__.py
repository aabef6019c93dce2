"""What a new user needs to connect an agent: the commands to copy and the wheel to install."""
