# THE PAPER'S NUMBERS, NOT OURS: test accuracy in percent, as printed in
# "Choosing the Sample with Lowest Loss makes SGD Robust". Rows are noise rates.
# `settings` is the protocol that a run must follow to be compared; the rest is as in Settings.

table1:
  - settings: &mnist-directed {dataset: mnist, noise: directed}
    runs: 5
    columns: [sgd, 0.6, oracle] # the caption's k = 5/3 keeps 0.6
    rows:
      0.1: [96.76, 96.49, 98.52]
      0.2: [92.54, 95.76, 98.33]
      0.3: [85.77, 95.96, 98.16]
      0.4: [71.95, 94.20, 97.98]
  - settings: &cifar10-directed
      {dataset: cifar10, noise: directed, train_size: 50000, epochs: 200, batch_size: 16,
       decay_every: 90, dropout: 0}
    runs: 3
    columns: [sgd, 0.6, oracle]
    rows:
      0.1: [79.1, 81.94, 84.56]
      0.2: [72.29, 77.77, 84.40]
      0.3: [63.96, 66.49, 84.66]
      0.4: [52.4, 53.57, 84.42]

table2:
  - settings: *mnist-directed
    runs: 5
    columns: &all-columns [sgd, 0.9, 0.8, 0.7, 0.6, 0.5, oracle]
    rows:
      0.1: [96.76, 97.23, 95.89, 97.47, 96.34, 94.54, 98.52]
      0.2: [92.54, 95.81, 95.58, 97.46, 97.03, 95.76, 98.33]
      0.3: [85.77, 91.56, 93.59, 95.30, 96.54, 95.96, 98.16]
      0.4: [71.95, 78.68, 82.25, 85.93, 91.29, 94.20, 97.98]

table3:
  - settings: {dataset: mnist, noise: random}
    runs: 5
    columns: *all-columns
    rows:
      0.1: [96.91, 97.9, 98.06, 97.59, 96.49, 94.43, 98.44]
      0.2: [93.94, 95.5, 96.16, 97.02, 97.04, 96.25, 98.18]
      0.3: [87.14, 90.71, 91.60, 92.97, 94.54, 95.36, 97.8]
      0.4: [71.83, 74.31, 76.6, 78.30, 77.58, 80.86, 97.16]

table4:
  - settings: *cifar10-directed
    runs: 3
    columns: *all-columns
    rows:
      0.1: [79.1, 77.52, 79.57, 81.00, 81.94, 80.53, 84.56]
      0.2: [72.29, 69.58, 70.17, 72.76, 77.77, 78.93, 84.40]
      0.3: [63.96, 61.43, 60.46, 61.58, 66.49, 69.57, 84.66]
      0.4: [52.4, 51.53, 51.04, 51.07, 53.57, 51.2, 84.42]
