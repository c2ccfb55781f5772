FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26.12 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -buildvcs=false -ldflags="-s -w -X github.com/muster-net/muster/internal/version.release=$VERSION" -o out/muster . \
 && mkdir -p out/own/data out/own/secrets/muster out/own/secrets/redis out/own/secrets/grafana

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/out/muster /muster
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=build --chown=65532:65532 /src/out/own/ /
USER 65532:65532
ENV MUSTER_LISTEN=0.0.0.0:7780 \
    MUSTER_ADMIN_LISTEN=0.0.0.0:7781 \
    MUSTER_RELAY_LISTEN=0.0.0.0:3478 \
    MUSTER_DATA=/data
EXPOSE 7780 3478 3478/udp 5349
ENTRYPOINT ["/muster"]
CMD ["serve"]
