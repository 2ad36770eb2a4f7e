# MKL-SGD on networks. Each entry is a grid of eps × columns × seeds. A setting that is left out
# has the paper's MNIST value; docs/settings.md lists them all, with their origins.

table2:
  title: "Table 2: MNIST with directed label noise"
  dataset: mnist
  noise: directed # a wrong label is the true one + 2
  eps: [0.1, 0.2, 0.3, 0.4] # the chance that a label is wrong
  columns: [sgd, 0.9, 0.8, 0.7, 0.6, 0.5, oracle] # a number is the fraction of a batch kept
  seeds: 5

table3:
  title: "Table 3: MNIST with random label noise"
  dataset: mnist
  noise: random # a wrong label is any of the nine others
  eps: [0.1, 0.2, 0.3, 0.4]
  columns: [sgd, 0.9, 0.8, 0.7, 0.6, 0.5, oracle]
  seeds: 5

mkl-fig4:
  title: "Figure 4: training loss, test loss and test accuracy by epoch"
  dataset: mnist
  noise: directed
  eps: [0.2]
  columns: [sgd, 0.5]
  seeds: 5
  batch_size: 16
  evaluate_every_epoch: true # so the result is a figure of curves, not a table

# The whole chain in a minute, offline.
digits:
  title: "Digits: 5,000 MNIST images with directed label noise"
  dataset: digits
  noise: directed
  eps: [0.2, 0.4]
  columns: [sgd, 0.6, oracle]
  seeds: 2
  train_size: 4000
  epochs: 30
  decay_every: 12
