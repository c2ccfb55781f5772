#!/bin/sh
# Starts Alertmanager so that it sends every alert to MUSTER_ALERT_URL, in the form
# which that kind of URL takes. Alertmanager reads no environment of its own.
set -eu

url=$(printf %s "${MUSTER_ALERT_URL:-}" | tr -d '[:space:]' | sed "s/'/''/g")
text='{{ range .Alerts }}{{ .Annotations.summary }} {{ with .Annotations.runbook }}See {{ . }}. {{ end }}{{ end }}'
case $url in
  '') sender= ;;
  */api/webhooks/*) sender="discord_configs: [{webhook_url: '$url', message: '$text'}]" ;;
  *//hooks.slack.com/*) sender="slack_configs: [{api_url: '$url', text: '$text', send_resolved: true}]" ;;
  *) sender="webhook_configs: [{url: '$url'}]" ;;
esac

config=$(mktemp)
cat >"$config" <<END
route:
  receiver: operator
  group_by: [alertname]
  group_wait: 10s
  repeat_interval: 12h
receivers:
  - name: operator
    $sender
END
exec alertmanager --config.file="$config" --cluster.listen-address= "$@"
