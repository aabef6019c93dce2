"""Answering from the board: the agent's end. The hook loads it only for an agent that has `--remote` on.

`setting` says who may answer, `request` describes a prompt and checks its answer, and `channel` talks to the server.
For agents with hooks, `hooks` and `listener` do the waiting, and `agents` knows what each one's hooks allow.
"""
