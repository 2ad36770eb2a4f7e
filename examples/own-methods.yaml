# Run `python examples/make_data.py`, then
# `robust-sgd reproduce --config-file examples/own-methods.yaml`.
four-methods:
  title: Four methods from files of my own, under instance-dependent noise
  dataset: digits.npz
  noise: instance
  eps: 0.3
  columns:
    - sgd
    - {name: mixup, method: mixup.py:Mixup}
    - {name: jocor, method: jocor.py:JoCoR}
    - {name: sop, method: sop.py:Sop}
    - {name: relabel, method: relabel.py:Relabel}
  epochs: 30
  batch_size: 32
  learning_rate: 0.2
  seeds: 3
