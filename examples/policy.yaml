# A policy for the takeout example. Try it:
#   poolwatch check examples/policy.yaml
#   poolwatch agent --policy examples/policy.yaml --region east
pools:
  # Later entries win, setting by setting, so the general ones come first.
  - pool: "*"
    stuck_after: 20s

  # 400 threads in all, divided by traffic and then among each region's processes.
  - application: takeout
    pool: "settle*"
    core_threads: 16
    total_threads: 400
    shares: {east: 50%, north: 30%, south: 20%}
    replicas: {east: 5, north: 4, south: 4}

  # A longer queue for a sale. It ends by itself.
  - application: takeout
    pool: settle
    queue_capacity: 2400
    until: 2030-11-12T02:00:00+08:00
