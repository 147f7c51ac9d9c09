services:
  healthcheck:
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
    restart: unless-stopped
    init: true
    # Loopback only: a TLS proxy on the host faces the network.
    ports: ["127.0.0.1:8080:8080"]
    environment: [HEALTHCHECK_SMTP_PASSWORD]
    volumes: ["home:/var/lib/healthcheck"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s

volumes:
  home:
