"""Sends a page's form as a browser would."""

import re


def submit(browser, path, **fields):
    """Fetch the form at `path`, and post it with its hidden fields. `browser` is an HTTP client."""
    hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', browser.get(path).text)
    answer = browser.post(path, data=dict(hidden) | fields)
    assert answer.status_code < 400, f"{path}: {answer.status_code}"
    return answer
