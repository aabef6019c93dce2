# todoboard with PostgreSQL and Redis. Its settings go in a .env file beside this one: see docs/container.md.
name: todoboard

services:
  board:
    build: .
    command: [serve, --workers, "2"]
    env_file: .env
    environment:
      TODOBOARD_PUBLIC_URL: ${TODOBOARD_PUBLIC_URL:?set it in .env to the address that people will open}
      TODOBOARD_DATABASE_URL: postgresql://todoboard@postgres/todoboard
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random value}
      TODOBOARD_REDIS_URL: redis://redis:6379
    ports:
      - 127.0.0.1:8765:8765 # For a TLS proxy on this host.
    volumes:
      - data:/data
    networks: [default, storage]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    init: true
    restart: unless-stopped
    stop_grace_period: 20s # The server gives requests in flight 10 seconds.
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: todoboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random value}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [storage]
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, todoboard]
      interval: 5s
      retries: 12
    restart: unless-stopped

  redis:
    image: docker.io/library/redis:7
    command: [redis-server, --save, ""] # It only passes news between processes, so it keeps nothing.
    networks: [storage]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

networks:
  storage:
    internal: true

volumes:
  data:
  postgres:
