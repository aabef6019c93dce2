"""Works out, without running it, which commands of a shell script ran and which of them succeeded."""
