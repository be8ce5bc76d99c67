#!/usr/bin/env bash
# Replaces dist/ with an archive for each platform, the packaged chart and their checksums.
#
#   deploy/dist.sh [OS/ARCH...]
#
# VERSION overrides the chart's appVersion.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.cache/bin:$PATH

fail() {
  echo "dist: $*" >&2
  exit 2
}

chart=deploy/helm/kube-headroom
version=${VERSION:-$(sed -n 's/^appVersion: //p' $chart/Chart.yaml)}
version=${version#v}
revision=$(git describe --always --dirty --abbrev=40 --exclude '*' 2>/dev/null || echo unknown)
(($#)) || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || fail "VERSION is \"$version\"; give one like 1.2.3 or 1.2.3-rc.1"
command -v helm >/dev/null || fail "helm is not installed; run tools/install helm"
known=$(go tool dist list)
for platform; do
  grep -qxF -- "$platform" <<<"$known" || fail "Go has no platform \"$platform\"; see go tool dist list"
  [[ $platform != windows/* ]] || command -v zip >/dev/null || fail "zip is needed for $platform; install it"
done

# A build that fails leaves the last dist/ as it was.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"

for platform; do
  os=${platform%/*} arch=${platform#*/}
  name=kube-headroom-$version.$os-$arch
  echo "building $name" >&2
  GOOS=$os GOARCH=$arch deploy/build.sh "$version" "$revision" "$work/$name/kube-headroom$(GOOS=$os go env GOEXE)"
  cp LICENSE rules/headroom.rules.yaml "$work/$name"
  mkdir "$work/$name/dashboards"
  cp dashboards/*.json "$work/$name/dashboards"
  if [[ $os == windows ]]; then
    (cd "$work" && zip -qr "dist/$name.zip" "$name")
  else
    tar -C "$work" -czf "$work/dist/$name.tar.gz" "$name"
  fi
done
helm package $chart --version "$version" --app-version "$version" --destination "$work/dist" >/dev/null

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$work/dist" && "${sum[@]}" kube-headroom-* >sha256sums.txt)

rm -rf dist
mv "$work/dist" dist
ls dist
