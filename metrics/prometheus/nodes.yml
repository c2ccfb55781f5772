# The admin address of every node, lone relays included.
- targets: ["muster:7781"]
