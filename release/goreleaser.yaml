# The muster command's archives and Debian packages. build.sh runs this.
version: 2
project_name: muster
dist: dist/work/command

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X github.com/muster-net/muster/internal/version.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: 'muster_{{ .Version }}_{{ replace .Os "darwin" "macos" }}_{{ .Arch }}'
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, docs, deploy, metrics/prometheus, metrics/grafana/dashboards, metrics/grafana/provisioning]

nfpms:
  - formats: [deb]
    file_name_template: "muster_{{ .Version }}_{{ .Arch }}"
    maintainer: The Muster project
    description: Lobbies, matchmaking and peer-to-peer networking for any game
    license: MIT
    section: net
    dependencies: [ca-certificates, init-system-helpers, passwd]
    contents:
      - {src: release/debian/muster.service, dst: /lib/systemd/system/muster.service}
      - {src: deploy/muster.yaml, dst: /etc/muster/muster.yaml, type: config|noreplace}
      - {src: LICENSE, dst: /usr/share/doc/muster/copyright}
      - {src: docs, dst: /usr/share/doc/muster/docs, type: tree}
      - {src: deploy, dst: /usr/share/doc/muster/deploy, type: tree}
    scripts:
      postinstall: release/debian/postinst
      preremove: release/debian/prerm
      postremove: release/debian/postrm

checksum:
  disable: true
