"""The limits of the public interface, shared by the server and its clients."""

MIB = 1024 * 1024

MAX_BODY_BYTES = 32 * MIB
MAX_EVENTS = 5_000
MAX_DEPTH = 100
MAX_TODOS = 500
MAX_NAME_CHARS = 256
MAX_TEXT_BYTES = MIB
MAX_LINE_BYTES = 64 * MIB
