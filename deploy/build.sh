#!/bin/sh
# Builds the static binary of the image and of the archives, for GOOS and GOARCH.
#
#   deploy/build.sh VERSION REVISION OUTPUT
set -eu

stamp=github.com/prometheus/common/version
CGO_ENABLED=0 exec go build -trimpath -buildvcs=false -o "$3" \
  -ldflags "-s -w -X $stamp.Version=$1 -X $stamp.Revision=$2" ./cmd/kube-headroom
