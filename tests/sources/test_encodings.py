import io

import pytest

from todoboard.sources.files.lines import parse_document, parse_line, read_lines

ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "BOM"])
def test_a_saved_offset_counts_the_files_own_bytes(encoding, mark):
    first, second = f'{mark}{{"a": "é😀"}}\n'.encode(encoding), '{"b": "Ċ"}\n'.encode(encoding)
    file = io.BytesIO(first + second)

    assert [(parse_line(line.text), line.size) for line in read_lines(file, 0)] == [
        (([{"a": "é😀"}], True), len(first)),
        (([{"b": "Ċ"}], True), len(second)),
    ]
    assert [parse_line(line.text) for line in read_lines(file, len(first))] == [([{"b": "Ċ"}], True)]
    assert parse_document(first) == {"a": "é😀"}


def test_a_cut_character_is_replaced_and_not_guessed_at():
    assert parse_line(b'{"a": "caf\xc3"}') == ([{"a": "caf\ufffd"}], True)
    assert parse_document(b'{"a": "caf\xc3"}') == {"a": "caf\ufffd"}


def test_a_file_whose_start_a_crash_zeroed_is_still_utf8():
    [line] = read_lines(io.BytesIO(bytes(512) + b'{"a": 1}\n'), 0)

    assert parse_line(line.text) == ([{"a": 1}], True)
