# payonce on one machine. It has no default secrets; docs/deployment.md shows how to make them.
x-payonce: &payonce
  build: .
  environment:
    DATABASE_URL: postgres://payonce:${POSTGRES_PASSWORD:?Set it in .env}@postgres/payonce
    PAYONCE_SECRET_KEY: ${PAYONCE_SECRET_KEY:?Set it in .env}
    PAYONCE_PUBLIC_URL: ${PAYONCE_PUBLIC_URL:-}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: payonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, payonce]
      interval: 2s
      retries: 30

  migrate:
    <<: *payonce
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  payonce:
    <<: *payonce
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      migrate: { condition: service_completed_successfully }

volumes:
  data:
