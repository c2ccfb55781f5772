apiVersion: 1
providers:
  - name: muster
    folder: Muster
    type: file
    options:
      path: /etc/grafana/dashboards
