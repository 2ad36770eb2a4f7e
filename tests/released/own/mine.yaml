given:
  dataset: points.csv
  target: kind
  noise: given
  columns: [sgd, {name: robust, keep: 0.7, loss: gce}, auto]
  width: 4
  epochs: 4
  seeds: 1
stopped:
  dataset: points.csv
  target: kind
  noise: random
  eps: 0.3
  columns: early-stopping
  model: adam
  width: 4
  epochs: 6
  seeds: 1
