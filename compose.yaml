# Two instances on one PostgreSQL. docs/deploying.md says how to set the three secrets.
name: cronqueue

x-instance: &instance
  build: .
  environment:
    DATABASE_URL: postgres://cronqueue:${POSTGRES_PASSWORD:?set it in .env}@postgres/cronqueue
    CRONQUEUE_ADMIN_TOKEN: ${CRONQUEUE_ADMIN_TOKEN:?set it in .env}
    CRONQUEUE_ENCRYPTION_KEY: ${CRONQUEUE_ENCRYPTION_KEY:?set it in .env}
  # For handlers and schedules of your own:
  # volumes: ["./cronqueue.yaml:/app/cronqueue.yaml:ro"]
  depends_on:
    postgres: { condition: service_healthy }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # Running jobs get 25 seconds, and Docker's default is 10.
  stop_grace_period: 35s
  restart: unless-stopped

services:
  first:
    <<: *instance
    ports: ["127.0.0.1:4280:4280"]

  second:
    <<: *instance
    ports: ["127.0.0.1:4281:4280"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: cronqueue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # By TCP, because the server that first makes the database listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cronqueue]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
