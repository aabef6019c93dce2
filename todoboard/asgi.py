"""The ASGI application: write routes first, then Django, with websockets beside them."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "todoboard.settings")
django_application = get_asgi_application()

# These import models, so they must follow Django's set-up.
from channels.routing import ProtocolTypeRouter  # noqa: E402

from sessions.ingest.router import WriteRouter  # noqa: E402
from sessions.live.routing import websocket_application  # noqa: E402

application = ProtocolTypeRouter({"http": WriteRouter(django_application), "websocket": websocket_application})
