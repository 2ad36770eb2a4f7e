# The runs behind the primary claims, on seeds that nothing else has used. The claims and their
# tests were committed before any of these runs started.

# The learning rates are those that rivals-search picked.
confirmation:
  title: "What MKL-SGD and our label filter gain and cost on MNIST"
  caption: >-
    Random noise turns a label into any other class, and directed noise always into the same one.
  dataset: mnist
  noise: directed
  seeds: &fresh [1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008, 1009]
  columns:
    - sgd
    - &tuned {name: tuned-sgd, label: Tuned SGD, keep: sgd, learning_rate: 0.008}
    - 0.6
    - &elr {name: elr, learning_rate: 0.008}
    - auto
  variants:
    no noise: {eps: 0}
    random: {noise: random, eps: 0.4}
    directed:
      eps: 0.4
      columns:
        - sgd
        - *tuned
        - 0.6
        - *elr
        - auto
        - {name: early-stopping, learning_rate: 0.008}
        - {name: batch-6, label: 'SGD, batch 6', keep: sgd, batch_size: 6} # as in the authors' notebook
    pair:
      noise: pair
      eps: 0.45
      columns:
        - sgd
        - *tuned
        - 0.6
        - *elr
        - auto
        - {name: no-clustering, label: Auto without clustering, method: auto, parameters: {clustering: false}}

# The setting of combined-mnist, at its four largest learning rates.
confirmation-combined: &combined
  title: "Selection and the truncated step together, on fresh seeds"
  dataset: mnist
  noise: directed
  eps: 0.3
  columns: [sgd, 0.6]
  seeds: *fresh
  model: [linear, truncated]
  learning_rate: [1e-1, 1, 10, 100]
  decay_power: 0.6
  epochs: 10

# A control, which is exploratory: is it the wrong labels that undo the truncated step?
confirmation-combined-clean:
  <<: *combined
  title: "Selection and the truncated step together, on clean labels"
  eps: 0

# The setting of aprox-regression-low-noise.
confirmation-convex:
  title: "Linear regression with low noise, on fresh seeds"
  problem: least_squares
  noise_variance: 0.25
  models: [linear, truncated]
  stepsizes: {from: 1e-2, to: 1e4, per_decade: 2}
  steps: 10000
  seeds: *fresh
  measure: time
  accuracy: 0.05

# The setting of table4-long. A run takes about a quarter of an hour.
starvation: &starvation
  title: "How often does MKL-SGD fail to learn a class of CIFAR-10?"
  dataset: cifar10
  noise: directed
  eps: 0.2
  architecture: convnet5
  width: 16
  train_size: 10000
  curves_by_class: true
  seeds: [1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007]
  columns:
    - sgd
    - 0.5
    - {name: one-pass, label: 'MKL-SGD 0.5, one pass', keep: 0.5, one_pass: true}
    - {name: by-label, keep: 0.5, selection: by_label}

# A control, which is exploratory: is a lost class MKL-SGD's doing, or BatchNorm's?
starvation-causes:
  <<: *starvation
  title: "Is a class also lost without BatchNorm, or if more is kept?"
  variants:
    BatchNorm: {columns: [sgd, 0.5, 0.6]}
    GroupNorm: {columns: [sgd, 0.5], architecture: convnet5-groupnorm}
