# Calwarden beside Radicale, both published on this machine's loopback only. docs/hosting.md has the steps.
name: calwarden

x-common: &common
  build:
    context: ..
    dockerfile: packaging/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  calwarden:
    <<: *common
    depends_on: [radicale]
    environment:
      CALDAV_URL: http://radicale:5232/
      CALWARDEN_ALLOW_HTTP: "true" # that traffic stays on this project's own network
      CALWARDEN_SECRET_KEY: ${CALWARDEN_SECRET_KEY:?put a random key in packaging/.env}
      CALWARDEN_PUBLIC_URL: ${CALWARDEN_PUBLIC_URL:-}
      # Left empty, these two come from each person's browser.
      CALWARDEN_TIMEZONE: ${CALWARDEN_TIMEZONE:-}
      CALWARDEN_LANGUAGE: ${CALWARDEN_LANGUAGE:-}
      CALWARDEN_METRICS_TOKEN: ${CALWARDEN_METRICS_TOKEN:-}
      # A proxy on the host arrives from Docker's gateway, which is in one of these.
      FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["state:/data"]
    stop_grace_period: 2m # for the writes in flight

  radicale: # Calwarden's image has it already, for the demo
    <<: *common
    command:
      - radicale
      - --config=
      - --server-type=cheroot
      - --server-hosts=0.0.0.0:5232
      - --auth-type=htpasswd
      - --auth-htpasswd-filename=/run/secrets/users
      - --auth-htpasswd-encryption=sha512
      - --storage-filesystem-folder=/data/collections
      - --logging-level=warning
    healthcheck:
      disable: true
    ports: ["127.0.0.1:5232:5232"]
    secrets: [users]
    volumes: ["calendars:/data"]

secrets:
  users:
    file: ./users

volumes:
  state:
  calendars:
