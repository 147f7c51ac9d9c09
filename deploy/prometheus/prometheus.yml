rule_files: [alerts.yml]

scrape_configs:
  - job_name: healthcheck
    scrape_interval: 1m
    scheme: https
    # From `healthcheck token create prometheus`.
    authorization:
      credentials_file: /etc/prometheus/healthcheck.token
    static_configs:
      - targets: [health.example.org]
