global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: muster
    file_sd_configs:
      - files: [nodes.yml]
