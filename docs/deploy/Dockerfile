# From the repository's root:
#   docker build -f docs/deploy/Dockerfile -t fragwire-demo .
#   docker run -p 27800:27800/udp -v fragwire:/data fragwire-demo --name Friday
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p fragwire-demo

FROM debian:bookworm-slim
RUN install -d -o 10001 -g 10001 /data
COPY --from=build /src/target/release/fragwire-demo /usr/local/bin/
USER 10001:10001
VOLUME /data
EXPOSE 27800/udp
ENTRYPOINT ["fragwire-demo", "serve", "--data-dir", "/data", "--slot", "0"]
