# Cutcard on one machine. docs/operations.md says how to make the .env file that this needs.
name: cutcard

x-cutcard: &cutcard
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    DATABASE_URL: postgres://cutcard:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres/cutcard
    REDIS_URL: redis://redis/0
    SECRET_KEY: ${SECRET_KEY:?set it in docker/.env}
    LIVENESS_FILE: /tmp/alive
    # A proxy on this machine arrives from the gateway of Docker's network.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.16.0.0/12,192.168.0.0/16}
  env_file: .env
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  logging: { driver: local } # which rotates; the default grows until the disk is full
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-often: &often
  interval: 5s
  timeout: 5s
  retries: 12

# Each of these processes touches its file as its loop turns.
x-turning: &turning
  <<: *often
  test: [CMD-SHELL, 'test -n "$$(find /tmp/alive -mmin -1)"']

services:
  migrate:
    <<: *cutcard
    command: [migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *cutcard
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *cutcard
    command: [worker]
    healthcheck: *turning

  beat:
    <<: *cutcard
    command: [beat]
    healthcheck: *turning

  mqtt:
    <<: *cutcard
    command: [mqtt]
    healthcheck: *turning

  postgres:
    image: postgres:15
    # Or it would log a failed statement's text and the row that it refused.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: cutcard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cutcard]

  redis:
    image: redis:7
    command: [redis-server, --save, ""] # it holds nothing that must survive
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD, redis-cli, ping]

  mosquitto:
    image: eclipse-mosquitto:2
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?set it in docker/.env}
    command:
      - sh
      - -c
      - >-
        rm -f /mosquitto/data/passwords &&
        mosquitto_passwd -b -c /mosquitto/data/passwords cutcard "$$MQTT_PASSWORD" &&
        chown mosquitto:mosquitto /mosquitto/data/passwords &&
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    ports: ["127.0.0.1:1883:1883"]
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD-SHELL, 'mosquitto_pub -u cutcard -P "$$MQTT_PASSWORD" -t health -n']

volumes:
  postgres:
  mosquitto:
