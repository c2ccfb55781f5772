# A file with a value of every kind.
listen: 0.0.0.0:7780
relay-listen: 0.0.0.0:3478
public-ip: 203.0.113.7
trusted-proxies: [10.0.0.0/8, 192.0.2.1]
origins:
  - https://play.example.com
grace: 45s
rate-limits: off
max-lobbies: 2000
max-escrow: 512MiB
relay-limits:
  gigabytes-per-day: 2.5
auth:
  token_ttl: 15m
games:
  - id: arena
    sign_in:
      methods: [guest]
    queues:
      - name: ranked
        teams: 2
        team_size: {min: 2, max: 4}
        rules:
          - {attribute: skill, within: 100, widen: 20}
