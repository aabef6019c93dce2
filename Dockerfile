# Any Debian-based image with Python 3.11 to 3.14 and its venv module will do. See docs/container.md.
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN python3 -m venv --without-pip /opt/todoboard \
    && /opt/uv/bin/uv pip install --python /opt/todoboard/bin/python --no-cache --system-certs --compile-bytecode \
        --constraints requirements/dev.txt '.[postgres,sso]'

FROM ${BASE}
RUN groupadd --gid 10001 todoboard \
    && useradd --uid 10001 --gid 10001 --home-dir /data --no-create-home --shell /usr/sbin/nologin todoboard \
    && install --directory --owner 10001 --group 10001 --mode 0700 /data
COPY --from=build /opt/todoboard /opt/todoboard
ENV PATH=/opt/todoboard/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TODOBOARD_DATA=/data \
    TODOBOARD_HOST=0.0.0.0 \
    TODOBOARD_PORT=8765
# By number, so that an orchestrator can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8765
# The first start after an upgrade migrates the database before it answers.
HEALTHCHECK --interval=30s --timeout=10s --start-period=10m \
    CMD ["python", "-I", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', int(os.environ['TODOBOARD_PORT'])); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["todoboard"]
CMD ["serve"]
