"""The server process: Daphne, the request handler, worker processes and start-up."""
