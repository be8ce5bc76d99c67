#!/usr/bin/env bash
# Prints the plain manifests: the chart with its default values, less the marks of Helm.
set -euo pipefail
cd "$(dirname "$0")"
PATH=$PWD/../.cache/bin:$PATH

echo "# Generated from the Helm chart by \`make generate\`. DO NOT EDIT."
helm template kube-headroom helm/kube-headroom --namespace kube-headroom |
  grep -Ev '^# Source:|^ *(helm\.sh/chart|app\.kubernetes\.io/managed-by):|^$'
