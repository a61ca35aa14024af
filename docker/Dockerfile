# From the top of the repository:  docker build --file docker/Dockerfile --tag daftar .

FROM debian:12-slim AS base
COPY scripts/install scripts/packages.txt /opt/daftar/scripts/
COPY scripts/lib /opt/daftar/scripts/lib
RUN /opt/daftar/scripts/install runtime && apt-get clean && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN /opt/daftar/scripts/install build
WORKDIR /source
COPY CMakeLists.txt ./
COPY cmake cmake
COPY console console
COPY include include
COPY src src
RUN cmake -B build -G Ninja && cmake --build build --parallel "$(nproc)" \
    && cmake --install build --component program --strip

FROM base
RUN groupadd --gid 9092 daftar \
    && useradd --uid 9092 --gid daftar --home-dir /var/lib/daftar --shell /usr/sbin/nologin daftar \
    && install --directory --owner daftar --group daftar /var/lib/daftar
COPY --from=build /usr/local/bin/daftar /usr/local/bin/
COPY docker/daftar.yaml /etc/daftar/

# By number, so that Kubernetes can tell that it is not root.
USER 9092:9092
VOLUME /var/lib/daftar
EXPOSE 9092 9644 19092
ENV DAFTAR_BROKERS=127.0.0.1:19092
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["daftar", "health"]
ENTRYPOINT ["daftar"]
CMD ["serve", "--config", "/etc/daftar/daftar.yaml"]
