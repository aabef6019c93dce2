"""Reads git repositories by running git, without letting a repository run anything."""
