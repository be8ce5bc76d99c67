# Any image with Go, a shell and CA certificates will do.
ARG BUILDER=golang:1.26

# Go cross-compiles, so the builder runs natively whatever the target.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=devel
ARG REVISION=unknown
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH sh deploy/build.sh "$VERSION" "$REVISION" /out/kube-headroom

FROM scratch
ARG VERSION=devel
ARG REVISION=unknown
LABEL org.opencontainers.image.title="kube-headroom" \
      org.opencontainers.image.description="Tells which node is stuck, what holds it, and what that costs per hour." \
      org.opencontainers.image.source="https://github.com/kube-headroom/kube-headroom" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /out/kube-headroom /
USER 65534:65534
EXPOSE 9742
ENTRYPOINT ["/kube-headroom"]
CMD ["serve", "--web.listen-address=:9742"]
