# The methods of cifar10n on the frozen features of a pretrained model. Embedding the 60,000 images
# takes one to four core-hours, once. A run then takes about ten seconds.

# Every method gets two learning rates, and three values of its main parameter if it has one.
cifar10n-pretrained-search:
  title: "The search for each method's settings on pretrained features"
  <<: &pretrained
    dataset: cifar10
    encoder: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
    noise: directed
    batch_size: 128
    epochs: 16
    schedule: cosine
    momentum: 0.9
    weight_decay: 5e-4
    validation: 0.05
  seeds: [100]
  tune: {learning_rate: [0.01, 0.1]}
  columns:
    - sgd
    - {name: mkl-sgd, tune: {keep: [0.6, 0.8, 0.9]}}
    - {name: by-label, selection: by_label, tune: {keep: [0.6, 0.8, 0.9]}}
    - {name: gce, tune: {q: [0.4, 0.7, 0.9]}}
    - {name: itlm, tune: {extra_trim: [-0.05, 0, 0.05]}}
    - {name: coteaching, tune: {forget: [0.75, 1, 1.25]}}
    - {name: elr, tune: {strength: [1, 3, 7]}}
    - {name: self, tune: {warmup: [2, 4, 8]}}
    - {name: auto, tune: {warmup: [null, 4, 8]}}
    - cleanlab
    - oracle
  variants:
    clean: {eps: 0}
    aggregate: {noise: human-aggregate}
    worst: {noise: human-worst}
    directed: {eps: [0.2, 0.4]}

# Each column has the settings that the search picked for its labels.
cifar10n-pretrained:
  title: "CIFAR-10N and directed noise, on the features of a pretrained model"
  <<: *pretrained
  seeds: 5
  variants:
    clean:
      eps: 0
      columns:
        - {name: sgd, learning_rate: 0.1}
        - {name: mkl-sgd, keep: 0.9, learning_rate: 0.1}
        - {name: by-label, keep: 0.9, selection: by_label, learning_rate: 0.1}
        - {name: gce, learning_rate: 0.1, parameters: {q: 0.4}}
        - {name: itlm, learning_rate: 0.1, parameters: {extra_trim: -0.05}}
        - {name: coteaching, learning_rate: 0.1, parameters: {forget: 0.75}}
        - {name: elr, learning_rate: 0.1, parameters: {strength: 3}}
        - {name: self, learning_rate: 0.1, parameters: {warmup: 4}}
        - {name: auto, learning_rate: 0.1, parameters: {warmup: null}}
        - {name: cleanlab, learning_rate: 0.1}
        - {name: oracle, learning_rate: 0.1}
    aggregate:
      noise: human-aggregate
      columns:
        - {name: sgd, learning_rate: 0.1}
        - {name: mkl-sgd, keep: 0.9, learning_rate: 0.1}
        - {name: by-label, keep: 0.9, selection: by_label, learning_rate: 0.1}
        - {name: gce, learning_rate: 0.1, parameters: {q: 0.7}}
        - {name: itlm, learning_rate: 0.1, parameters: {extra_trim: -0.05}}
        - {name: coteaching, learning_rate: 0.1, parameters: {forget: 0.75}}
        - {name: elr, learning_rate: 0.1, parameters: {strength: 1}}
        - {name: self, learning_rate: 0.1, parameters: {warmup: 8}}
        - {name: auto, learning_rate: 0.1, parameters: {warmup: null}}
        - {name: cleanlab, learning_rate: 0.1}
        - {name: oracle, learning_rate: 0.1}
    worst:
      noise: human-worst
      columns:
        - {name: sgd, learning_rate: 0.1}
        - {name: mkl-sgd, keep: 0.9, learning_rate: 0.01}
        - {name: by-label, keep: 0.8, selection: by_label, learning_rate: 0.1}
        - {name: gce, learning_rate: 0.1, parameters: {q: 0.4}}
        - {name: itlm, learning_rate: 0.1, parameters: {extra_trim: -0.05}}
        - {name: coteaching, learning_rate: 0.1, parameters: {forget: 1}}
        - {name: elr, learning_rate: 0.1, parameters: {strength: 1}}
        - {name: self, learning_rate: 0.1, parameters: {warmup: 4}}
        - {name: auto, learning_rate: 0.1, parameters: {warmup: null}}
        - {name: cleanlab, learning_rate: 0.1}
        - {name: oracle, learning_rate: 0.1}
    light directed:
      eps: 0.2
      columns:
        - {name: sgd, learning_rate: 0.1}
        - {name: mkl-sgd, keep: 0.9, learning_rate: 0.1}
        - {name: by-label, keep: 0.9, selection: by_label, learning_rate: 0.1}
        - {name: gce, learning_rate: 0.1, parameters: {q: 0.4}}
        - {name: itlm, learning_rate: 0.1, parameters: {extra_trim: -0.05}}
        - {name: coteaching, learning_rate: 0.1, parameters: {forget: 1.25}}
        - {name: elr, learning_rate: 0.1, parameters: {strength: 1}}
        - {name: self, learning_rate: 0.1, parameters: {warmup: 8}}
        - {name: auto, learning_rate: 0.1, parameters: {warmup: 8}}
        - {name: cleanlab, learning_rate: 0.1}
        - {name: oracle, learning_rate: 0.1}
    heavy directed:
      eps: 0.4
      columns:
        - {name: sgd, learning_rate: 0.1}
        - {name: mkl-sgd, keep: 0.9, learning_rate: 0.1}
        - {name: by-label, keep: 0.8, selection: by_label, learning_rate: 0.1}
        - {name: gce, learning_rate: 0.1, parameters: {q: 0.4}}
        - {name: itlm, learning_rate: 0.1, parameters: {extra_trim: 0}}
        - {name: coteaching, learning_rate: 0.1, parameters: {forget: 0.75}}
        - {name: elr, learning_rate: 0.1, parameters: {strength: 1}}
        - {name: self, learning_rate: 0.1, parameters: {warmup: 4}}
        - {name: auto, learning_rate: 0.1, parameters: {warmup: null}}
        - {name: cleanlab, learning_rate: 0.1}
        - {name: oracle, learning_rate: 0.01}
