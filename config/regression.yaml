# MKL-SGD on linear regression, and its combination with aProx.
# docs/settings.md gives each setting's origin, and docs/own-experiments.md explains the keys.

mkl-fig3: &regression
  title: "Figure 3: MKL-SGD and SGD against the share of outliers"
  caption: Outlier targets are replaced by N(0, 1). The condition number κ changes little. With noise and no outliers, selection only costs.
  problem: regression
  features: 10
  noise_variance: [0, 1]
  kappa: [1, 5, 10]
  eps: [0, 0.1, 0.2, 0.3, 0.4]
  selections: [uniform, min2] # SGD, and the lowest loss of k = 2
  stepsizes: 0.05
  over_trace: true # so the step is 0.05/trace(D)
  decay: 0
  steps: 100000
  seeds: 20

mkl-fig5: &by-step
  <<: *regression
  title: "Figure 5: distance by step, d = 50, no noise"
  caption: A larger k is slower. It ends closer, unless it sticks in a bad minimum.
  features: 50
  noise_variance: 0
  kappa: 1
  eps: [0.1, 0.2, 0.4]
  selections: [uniform, min2, min3, min5, median3, median5]
  steps: 400000
  measure: path

mkl-fig6:
  <<: *by-step
  title: "Figure 6: distance by step, d = 10, noise variance 0.0001"
  caption: The lowest and the median of k losses against SGD, with slight noise.
  features: 10
  noise_variance: 1e-4
  steps: 100000

mkl-fig7:
  <<: *by-step
  title: "Figure 7: distance by step, d = 25, noise variance 0.01"
  caption: The paper's caption calls this setting noiseless, but gives this variance.
  features: 25
  noise_variance: 0.01
  steps: 200000

# Two claims that the paper makes without a figure, and another reading of its outliers.

mkl-order-statistics:
  <<: *regression
  title: "Is the lowest loss the best one to pick?"
  caption: Every rank among five draws.
  kappa: 1
  selections: [uniform, min5, rank2of5, median5, rank4of5, rank5of5]

mkl-smart-start:
  <<: *regression
  title: "Does a smarter start help?"
  caption: MKL-SGD from a random point, and from the least-squares fit to all data.
  kappa: [1, 10]
  eps: [0.2, 0.3, 0.4]
  selections: [min2, min5]
  starts: [random, least_squares]

mkl-added-outliers:
  <<: *regression
  title: "Figure 3 if outliers are added to the targets"
  caption: The paper says only that outliers are chosen from N(0, 1). This is the other reading.
  outliers: added
  kappa: 1

combined-regression:
  title: "Selection handles the outliers, and truncation the step size"
  caption: Neither source tries this. Selection costs k loss evaluations a step.
  problem: regression
  features: 10
  eps: [0, 0.1, 0.2, 0.3, 0.4]
  columns:
    - sgd
    - min2
    - min5
    - truncated
    - truncated min2
    - truncated min5
    - proximal
    - proximal min2
    - proximal min5
    - truncated absolute # the obvious rivals: a robust loss instead of selection
    - truncated huber
  stepsizes: {from: 1e-3, to: 1e5, per_decade: 1}
  steps: 20000
  seeds: 20
  relative: true
  iterates: [last, average] # a last iterate can be close by luck
  variants:
    Random outliers: {}
    One rival model: {outliers: rival}
    Noise variance 1: {noise_variance: 1}

combined-hinge: &selection-by-model
  title: "Wrong labels, step sizes and selection on the hinge loss"
  caption: Neither source tries this.
  problem: classification
  eps: [0, 0.1, 0.3]
  models: [linear, truncated]
  selections: [uniform, min3, min5]
  stepsizes: {from: 1e-1, to: 1e5, per_decade: 1}
  steps: 20000
  budget: [steps, evaluations] # with the second, the lowest of k takes 20,000/k steps
  seeds: 20
  measure: test_error
  iterates: last

combined-phase-retrieval:
  <<: *selection-by-model
  title: "Phase retrieval with corrupted measurements"
  problem: robust_phase_retrieval
  measure: distance
  relative: true
