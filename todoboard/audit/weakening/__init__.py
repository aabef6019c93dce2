"""The ways in which an agent makes a failing check unable to fail."""
