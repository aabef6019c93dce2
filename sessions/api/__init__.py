"""The read API, and the OpenAPI description of the whole HTTP interface."""
