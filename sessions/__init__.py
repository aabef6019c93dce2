"""The Django app: storage of agent sessions, and the pages, API and websockets that serve them."""
