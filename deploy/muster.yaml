# Settings for `muster serve --config`. Any flag can be a key here too, and
# docs/configuration.md lists them all. Check a change with `muster serve --check`.

grace: 30s

# What strangers can make this server spend.
max-connections: 50000
max-lobbies: 200000
max-escrow: 512MiB
relay-limits:
  gigabytes-per-day: 500

# Until games are listed, anyone can use this server for a game of their own.
# games:
#   - id: arena
