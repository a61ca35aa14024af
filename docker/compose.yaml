# A shop in miniature: one producer of order events, and two consumer groups that each see them all.
name: daftar-lab

x-program: &program
  build: lab
  init: true
  environment:
    BROKERS: broker:19092
  depends_on:
    broker:
      condition: service_healthy

services:
  broker:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      DAFTAR_NUM_PARTITIONS: 3
      DAFTAR_LISTENER_HOST_ADVERTISE: localhost:${LAB_PORT:-9092}
    ports:
      - 127.0.0.1:${LAB_PORT:-9092}:9092 # Loopback only: nobody is asked for a password.
      - 127.0.0.1:${LAB_HTTP_PORT:-9644}:9644
    volumes:
      - data:/var/lib/daftar

  shop:
    <<: *program
    command: [node, shop.js]

  email:
    <<: *program
    command: [node, email.js]

  analytics:
    <<: *program
    command: [node, analytics.js]

volumes:
  data:
