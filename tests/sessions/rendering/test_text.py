import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessions.rendering.markdown import markdown
from sessions.rendering.terminal import terminal


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("# Done", '<p class="title">Done</p>'),
        ("[the file](/home/me/a.py)", 'title="/home/me/a.py"'),
        (
            "![chart](https://example.com/a.png)",
            'href="https://example.com/a.png" rel="noopener noreferrer nofollow">[image: chart]',
        ),
        ("```python\nimport os\n```", '<span class="t-kn">import</span>'),
        ("```no-such-language\n<i>\n```", "<pre><code>&lt;i&gt;</code></pre>"),
        ("|a|\n|-:|\n|b|", "<td>b</td>"),
    ],
)
def test_markdown(text, html):
    assert html in markdown(text)


@pytest.mark.parametrize(
    "target", ["javascript:alert(1)", "//example.com/a", "data:image/png;base64,AA", "/accounts/logout/"]
)
def test_only_a_web_address_becomes_a_link_and_nothing_an_image(target):
    assert not re.search("href=|<img", markdown(f"[a]({target}) ![b]({target}) <{target}>"))


@pytest.mark.parametrize(
    ("output", "html"),
    [
        ("\x1b[1;31mno\nway\x1b[0m <b>", '<span class="ansi-bold ansi-red">no\nway</span> &lt;b&gt;'),
        ("\x1b[38;2;10;200;30mok\x1b[39m.", '<span class="ansi-green">ok</span>.'),
        ("\x1b[38;5;196mhot\x1b[m.", '<span class="ansi-red">hot</span>.'),
        ("\x1b[37mpale", "pale"),
        ("10%\r\x1b[2K\x1b[32m50%\r100%\r\nnext", '<span class="ansi-green">100%\nnext</span>'),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07\x1b[?25l\x1b(B\x07", "link"),
    ],
)
def test_terminal(output, html):
    assert terminal(output) == html


@given(st.lists(st.sampled_from(["\x1b", "\x1b[", "38;", "5;", "2;", "999", "1", "m", ";", "<", "]", "\r", "\n"])))
def test_broken_colour_codes_leave_no_markup_and_no_escape(pieces):
    text = re.sub(r'<span class="[a-z -]+">|</span>', "", terminal("".join(pieces)))
    assert "<" not in text
    assert "\x1b" not in unescape(text)
