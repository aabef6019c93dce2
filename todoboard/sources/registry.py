"""The formats that we read. The first to recognize a file gets it."""

from todoboard.sources.claude_code.transcript import ClaudeCodeReader
from todoboard.sources.codex.transcript import CodexReader
from todoboard.sources.exports import ExportReader
from todoboard.sources.gemini_cli.transcript import GeminiReader
from todoboard.sources.lovia import LoviaReader
from todoboard.sources.message_lists import MessageListReader
from todoboard.sources.opencode.transcript import OpencodeReader
from todoboard.sources.reader import Reader

READERS: dict[str, type[Reader]] = {
    reader.name: reader
    for reader in (
        ClaudeCodeReader,
        CodexReader,
        OpencodeReader,
        GeminiReader,
        LoviaReader,
        MessageListReader,
        ExportReader,
    )
}
KNOWN_FORMATS = "; ".join(reader.title for reader in READERS.values())
