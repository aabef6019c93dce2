"""A page's websocket, without the page."""

import json
import time

from websockets.sync.client import connect


def open_socket(server, browser, path="/ws/board", origin=None, **options):
    """`browser` is an HTTP client from `Server.signed_in`, or None for nobody."""
    cookies = "; ".join(f"{name}={value}" for name, value in (browser.cookies if browser else {}).items())
    url = server.url.replace("http", "ws") + path
    headers = {"Cookie": cookies}
    return connect(url, origin=origin or server.url, additional_headers=headers, proxy=None, max_size=None, **options)


def frame_with(socket, text, seconds=15):
    """The next frame that holds `text`."""
    deadline = time.monotonic() + seconds
    while text not in (frame := socket.recv(timeout=max(deadline - time.monotonic(), 0))):
        pass
    return json.loads(frame)
