class_name MusterLinkOptions
extends Resource
## Aids for testing a game on a bad network. A change applies at once.

## Forces every link onto one route.
@export_enum("best", "direct", "relay", "websocket") var route := "best"
## Seconds added to each outgoing frame.
@export_range(0, 1, 0.005, "suffix:s") var lag := 0.0
## A random part of this is added too.
@export_range(0, 1, 0.005, "suffix:s") var jitter := 0.0
## The share of outgoing unreliable messages that is dropped.
@export_range(0, 1, 0.01) var loss := 0.0
