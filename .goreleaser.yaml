version: 2
project_name: kith

builds:
  - main: ./cmd/kith
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X kith/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files: [LICENSE, README.md, CHANGELOG.md, docs]

checksum:
  name_template: checksums.txt

changelog:
  disable: true # CHANGELOG.md is written by hand.

release:
  disable: true # The archives stay in dist.
