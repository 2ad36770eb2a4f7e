# Run `python examples/make_data.py`, then
# `robust-sgd reproduce --config-file examples/own-code.yaml`.
my-methods:
  title: A network, a loss, a rule and a method of my own
  dataset: digits.npz
  architecture: mine.py:network
  noise: random
  eps: 0.4
  columns:
    - sgd
    - {name: my-loss, loss: mine.py:loss}
    - {name: my-rule, select: mine.py:choose}
    - {name: my-method, method: mine.py:Bootstrap, parameters: {trust: [0.2, 0.5]}}
  epochs: 12
  batch_size: 32
  learning_rate: 0.2
  seeds: 3
