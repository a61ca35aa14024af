# What the `due`, `delayed` and `route` benchmarks run on.
topics:
  daftar-load-jobs: {partitions: 12}
  daftar-load-events: {partitions: 12}
  daftar-load-copies: {partitions: 12}
groups:
  daftar-load-jobs: {}
routes:
  - {from: daftar-load-events, to: daftar-load-copies}
