"""The reader of every file format that `import` and `check` accept, by name."""

from todoboard.sources.agents import AGENT_NAMES, load
from todoboard.sources.exports import ExportReader
from todoboard.sources.lovia import LoviaReader
from todoboard.sources.message_lists import MessageListReader
from todoboard.sources.reader import Reader

READERS: dict[str, type[Reader]] = {
    reader.name: reader
    for reader in (
        *(load(name, "todoboard.sources.{}.transcript", "READER") for name in AGENT_NAMES),
        LoviaReader,
        MessageListReader,
        ExportReader,
    )
}
KNOWN_FORMATS = "; ".join(reader.title for reader in READERS.values())
