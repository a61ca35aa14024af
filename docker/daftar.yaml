# The image's configuration. Change settings through the environment, or mount a file over this one.
data_dir: /var/lib/daftar

listeners:
  # For other containers, which are told the address that they reached us on.
  - name: containers
    bind: "0.0.0.0:19092"

  # For the host, through a published port. Its clients may have no route to the container's own address.
  # To publish on another port, set DAFTAR_LISTENER_HOST_ADVERTISE=localhost:PORT.
  - name: host
    bind: "0.0.0.0:9092"
    advertise: "localhost:9092"

# Health checks, metrics and the console.
http: {bind: "0.0.0.0:9644"}
