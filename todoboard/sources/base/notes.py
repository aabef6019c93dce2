"""Notes that readers and hooks add to a conversation. This module imports nothing, because the hook loads it."""

REWOUND = "The conversation was rewound to an earlier message."
