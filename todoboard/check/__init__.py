"""The audit in memory, with no server and no database, for `todoboard check`."""
