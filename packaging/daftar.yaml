# After a change: systemctl reload daftar. The log says if it needs a restart instead.
# /usr/share/doc/daftar has every key in configuration.md, and a secured broker in examples/production.yaml.

data_dir: /var/lib/daftar

# Nobody is asked for a password, so both are for this machine alone.
listeners:
  - {name: local, bind: "127.0.0.1:9092"}
http: {bind: "127.0.0.1:9644"}
