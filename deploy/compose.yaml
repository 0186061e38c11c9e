# docker compose -f deploy/compose.yaml up --build
name: pilotage

x-pilotage: &pilotage
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

services:
  service:
    <<: *pilotage
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000" # plain HTTP would show its token to the network
      - "5555:5555"
    volumes:
      - data:/data

  # Hands the other two their credentials, so that neither sees the operator's token.
  pair:
    <<: *pilotage
    command:
      - sh
      - -ec
      - |
        test -s /handover/pairing || pilotage pair sim --address service:5555 > /handover/pairing
        pilotage token --read-only > /handover/read-token
    network_mode: service:service
    healthcheck:
      disable: true
    volumes:
      - data:/data
      - handover:/handover
    depends_on:
      service:
        condition: service_healthy

  sim:
    <<: *pilotage
    command: [sh, -c, "PILOTAGE_PAIRING=$$(cat /handover/pairing) exec pilotage sim"]
    restart: unless-stopped
    healthcheck:
      disable: true
    volumes:
      - handover:/handover:ro
    depends_on:
      pair:
        condition: service_completed_successfully

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - handover:/handover:ro
      - metrics:/prometheus
    depends_on:
      pair:
        condition: service_completed_successfully

volumes:
  data:
  handover:
  metrics:
