"""The ASGI application: write routes first, then Django, with websockets beside them."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "todoboard.settings")
django.setup(set_prefix=False)

# These import models, so they must follow Django's set-up.
from channels.routing import ProtocolTypeRouter  # noqa: E402

from sessions.ingest.router import WriteRouter  # noqa: E402
from sessions.lazy import Lazy  # noqa: E402
from todoboard.server.handler import Handler  # noqa: E402

websocket_application = Lazy("sessions.live.routing.websocket_application")
application = ProtocolTypeRouter({"http": WriteRouter(Handler()), "websocket": websocket_application})
