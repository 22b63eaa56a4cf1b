# Your application's image. The demo image will do.
image: ""

poolwatch:
  image:
    repository: ""
  region: east
  policy:
    pools:
      - pool: settle
        max_threads: 12
