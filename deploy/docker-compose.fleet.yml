# Each role as its own service, with Redis as the cache and the queue. See docs/deployment.md.
name: payonce-fleet

x-payonce: &payonce
  build: ..
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    DATABASE_URL: postgres://payonce:${POSTGRES_PASSWORD:?Set it in .env}@postgres/payonce
    PAYONCE_SECRET_KEY: ${PAYONCE_SECRET_KEY:?Set it in .env}
    PAYONCE_PUBLIC_URL: ${PAYONCE_PUBLIC_URL:-}
    PAYONCE_ADMIN_PORT: 3001
    REDIS_URL: redis://valkey/0
    PAYONCE_QUEUE_URL: redis://valkey/1
  depends_on:
    migrate: { condition: service_completed_successfully }

services:
  postgres:
    extends: { file: ../docker-compose.yml, service: postgres }

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, '']

  migrate:
    <<: *payonce
    restart: 'no'
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *payonce
    command: [serve, --roles, api]
    deploy: { replicas: 2 }
    ports:
      - 127.0.0.1:3000-3009:3000
      - 127.0.0.1:3100-3109:3001

  relay:
    <<: *payonce
    command: [serve, --roles, relay]

  worker:
    <<: *payonce
    command: [serve, --roles, worker]
    deploy: { replicas: 2 }

volumes:
  data:
