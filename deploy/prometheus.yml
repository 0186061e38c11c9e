scrape_configs:
  - job_name: pilotage
    scrape_interval: 5s
    authorization:
      credentials_file: /handover/read-token
    static_configs:
      - targets: ["service:8000"]
