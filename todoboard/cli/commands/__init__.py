"""One module per command, each with a click `command`. A trailing underscore is not part of the name."""
