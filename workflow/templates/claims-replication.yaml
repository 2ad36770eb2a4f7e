# The claims of the paper and of the talk. Type no result here.
#
#   statement, effect   in words. An effect is a noun phrase, as in "The effect is …".
#   needs               the experiments whose evidence the test gets, in this order
#   test, given         a function in src/robust_sgd/, and its other arguments
#
# `Claim` in analysis/claims.py explains the other keys.

mkl-regression:
  source: MKL-SGD paper
  statement: With outliers, MKL-SGD beats SGD on regression.
  effect: &closer the percentage of seeds on which it ends closer to w*, in its weakest comparison
  needs: [mkl-fig3]
  test: paper.regression:beats_sgd

mkl-conditioning:
  source: MKL-SGD paper
  statement: The larger κ is, the fewer outliers MKL-SGD tolerates.
  effect: the percentage of seeds on which it ends closer to w* at κ = 1 than at κ = 10
  caveat: >-
    This κ is that of the features, as in Figure 3. Our step size falls as it grows, which helps
    under noise. The κ of the proofs compares the samples' curvatures, and mkl-condition1 checks that.
  needs: [mkl-fig3, mkl-smart-start]
  test: paper.regression:conditioning

mkl-added-outliers:
  statement: MKL-SGD also beats SGD if outliers are added to the targets, not put in their place.
  effect: *closer
  needs: [mkl-added-outliers]
  test: paper.regression:beats_sgd

mkl-smart-start:
  source: MKL-SGD paper
  statement: Starting from the least-squares fit improves MKL-SGD.
  effect: the fall in the logarithm of the distance from w*
  needs: [mkl-smart-start]
  test: paper.regression:smart_start

mkl-slower:
  source: MKL-SGD paper
  statement: A larger k converges more slowly.
  effect: the percentage of seeds on which the smaller k halves the distance sooner, in the weakest of the steps from 1 to 2, 3 and 5
  needs: [mkl-fig5, mkl-fig6, mkl-fig7]
  test: paper.regression:slower

mkl-more-robust:
  source: MKL-SGD paper
  statement: A larger k is more robust.
  effect: the percentage of seeds on which the larger k ends closer to w*, in the weakest of the steps from 1 to 2, 3 and 5
  needs: [mkl-fig5, mkl-fig6, mkl-fig7]
  test: paper.regression:more_robust

mkl-beats-median:
  source: MKL-SGD paper
  statement: MKL-SGD beats median-loss SGD.
  effect: *closer
  needs: [mkl-fig5, mkl-fig6, mkl-fig7]
  test: paper.regression:beats_median

mkl-best-rank:
  source: MKL-SGD paper
  statement: The lowest of five losses is a better choice than any other rank.
  effect: *closer
  needs: [mkl-order-statistics]
  test: paper.regression:best_rank

mkl-generalisation:
  source: MKL-SGD paper
  statement: MKL-SGD has a higher training loss and a lower test loss than SGD.
  effect: the amount by which its training loss ends above SGD's in Figure 4, or its test loss below
  caveat: Only the runs on CIFAR-10 are at reduced scale. A narrow ResNet-18 has 20 epochs on 5,000 images or on all, and five convolutions have 200 on 10,000.
  needs: [mkl-fig4, table4-small, table4-medium, starvation]
  test: paper.mnist:generalisation

mkl-table2:
  source: MKL-SGD paper
  statement: The accuracies are those of Table 2, on the five seeds that we planned.
  effect: &gap our mean accuracy minus the printed one, in points
  needs: [table2]
  test: paper.mnist:table2_as_planned
  needs_majority: true

mkl-table2-more-seeds:
  source: MKL-SGD paper
  statement: The accuracies are those of Table 2, with twenty seeds in its last row.
  effect: *gap
  caveat: We added fifteen seeds after the first five had left much of that row inconclusive.
  needs: [table2]
  test: analysis.comparisons:matches_the_paper
  needs_majority: true

mkl-mnist-directed:
  source: MKL-SGD paper
  statement: With directed label noise, MKL-SGD beats SGD on MNIST.
  effect: &keep the gain in points of test accuracy from keeping 0.6 of each batch
  needs: [table2]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [sgd]}

confirm-directed:
  source: MKL-SGD paper
  statement: On MNIST with 40% directed label noise, MKL-SGD that keeps 0.6 beats SGD with a tuned learning rate, after the last epoch.
  effect: &points the gain in points of test accuracy
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [tuned-sgd], variant: directed}
  primary: true

mkl-tuning:
  source: MKL-SGD paper
  statement: Tuning the kept fraction pays.
  effect: the best fraction's gain in points over keeping half, if it is picked on the other seeds
  needs: [table2]
  test: paper.mnist:tuning

mkl-tuning-over-rate:
  source: MKL-SGD paper
  statement: Tuning the kept fraction pays more than tuning SGD's learning rate.
  effect: the best fraction's gain in points over the best rate, if both are picked on the other seeds
  needs: [mkl-learning-rates, table2]
  test: paper.mnist:tuning_over_rate

mkl-table3:
  source: MKL-SGD paper
  statement: The accuracies are those of Table 3.
  effect: *gap
  needs: [table3]
  test: analysis.comparisons:matches_the_paper
  needs_majority: true

mkl-mnist-random:
  source: MKL-SGD paper
  statement: With random label noise, MKL-SGD beats SGD on MNIST.
  effect: *keep
  needs: [table3]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [sgd]}

mkl-directed-noise:
  source: MKL-SGD paper
  statement: Directed noise does more harm than random noise.
  effect: SGD's test accuracy under random noise minus that under directed noise
  needs: [table3, table2]
  test: paper.mnist:directed_noise

table3-explained:
  statement: Table 3's rates are really 0.1, 0.3, 0.5 and 0.7, with labels redrawn from all ten classes.
  effect: *gap
  conditions: We formed this reading after seeing the table, so it is a fit and no prediction.
  needs: [table3-explained]
  test: paper.table3:explained
  needs_majority: true

mkl-table4:
  source: MKL-SGD paper
  statement: The accuracies are those of Table 4.
  effect: *gap
  needs: [table4]
  test: analysis.comparisons:matches_the_paper
  needs_majority: true

mkl-cifar:
  source: MKL-SGD paper
  statement: With directed label noise, MKL-SGD beats SGD on CIFAR-10.
  effect: *keep
  needs: [table4]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [sgd]}

torchvision-table4:
  source: MKL-SGD paper
  statement: With torchvision's ResNet-18, crops and flips, the accuracies are those of Table 4.
  effect: *gap
  needs: [table4-torchvision]
  test: paper.cifar:levels_match
  partial: true
  needs_majority: true

torchvision-gain:
  source: MKL-SGD paper
  statement: On that network, with 20% directed label noise, MKL-SGD 0.5 beats SGD. The paper's gain is 6.6 points.
  effect: *points
  needs: [table4-torchvision]
  test: paper.cifar:selection_gains
  partial: true

long-ordering:
  source: MKL-SGD paper
  statement: On the paper's schedule, SGD and the five kept fractions are ordered as in Table 4.
  effect: Kendall's τ between our order and the paper's
  needs: [table4-long]
  test: paper.cifar:ordering
  partial: true

cifar-medium:
  statement: On all 50,000 CIFAR-10 images, with a narrow network and 20 epochs, MKL-SGD beats SGD.
  effect: *points
  needs: [table4-medium]
  test: analysis.comparisons:beats
  given: {methods: ["0.5"], others: [sgd]}
  partial: true

cifar-reduced:
  statement: MKL-SGD beats SGD on CIFAR-10 at our reduced scale, which says little about the paper's.
  effect: *points
  needs: [table4-small]
  test: analysis.comparisons:beats
  given: {methods: ["0.6", "0.5"], others: [sgd]}
  partial: true

paper-table1-mnist:
  source: MKL-SGD paper
  statement: Table 1's MNIST column for k = 5/3 is Table 2's for keep 0.6.
  effect: &printed the value in Table 1 minus that in the full table
  caveat: The footnote of Table 1 says where its values come from.
  test: paper.printed:summary_column
  given: {half: 0, name: table2}

paper-table1-cifar:
  source: MKL-SGD paper
  statement: Table 1's CIFAR-10 column for k = 5/3 is Table 4's for keep 0.6.
  effect: *printed
  test: paper.printed:summary_column
  given: {half: 1, name: table4}

paper-table2-caption:
  source: MKL-SGD paper
  statement: Table 2 is for random noise, as its caption says; its header says directed.
  effect: the number of its 8 printed values for SGD and the oracle that equal those of Table 1, which is for directed noise
  test: paper.printed:table2_caption

paper-table4:
  source: MKL-SGD paper
  statement: In Table 4 as printed, MKL-SGD beats SGD.
  effect: the printed value minus SGD's
  test: paper.printed:table4

aprox-blow-up:
  source: aProx talk
  statement: On least squares, SGD can blow up where the proximal method does not.
  effect: the number of trials in which SGD's loss grows over tenfold, as the proximal method's must never do
  needs: [aprox-stability]
  test: paper.aprox:blow_up

aprox-other-problems:
  source: aProx talk
  statement: They also tolerate far more step sizes on projections, on blind deconvolution and under constraints.
  effect: &decades the gain in decades of step size over which most trials succeed, of which one is needed
  needs: [aprox-projections, aprox-deconvolution, aprox-constrained]
  test: paper.aprox:tolerance_of_step_sizes

aprox-prox-linear:
  source: aProx talk
  statement: The prox-linear model tolerates far more step sizes than SGD.
  effect: *decades
  conditions: &tuned This is shown only with settings that we chose after seeing results.
  caveat: On our other losses, its step is the truncated or the proximal one.
  needs: [aprox-prox-linear]
  test: paper.aprox:wider_with
  given: {models: {smooth phase retrieval: prox_linear}}

aprox-step-sizes:
  source: aProx talk
  statement: The truncated and proximal models tolerate far more step sizes than SGD.
  effect: *decades
  caveat: These are the settings that we did not choose after seeing results. The weaker model counts.
  needs: [aprox-regression-no-noise, aprox-regression-low-noise, aprox-sensitivity]
  test: paper.aprox:tolerance_of_step_sizes

confirm-step-sizes:
  source: aProx talk
  statement: On least squares with noise of deviation 0.5, the truncated step comes within 0.05 of the optimal loss over a wider range of learning rates than SGD.
  effect: the gain in decades of learning rate
  caveat: >-
    The rates lie half a decade apart, and a range ends at the largest that we tried. All seeds give the
    same gain, so the t test has no spread, and its p-value means nothing. The target matters, as aprox-stricter shows.
  needs: [confirmation-convex]
  test: paper.aprox:on_fresh_seeds
  primary: true

aprox-step-sizes-tuned:
  source: aProx talk
  statement: The truncated and proximal models also tolerate far more step sizes in the talk's other figures.
  effect: *decades
  conditions: *tuned
  needs: [aprox-regression-ill-conditioned, aprox-hinge-no-noise, aprox-hinge-small-flips, aprox-hinge-large-flips, aprox-phase-retrieval]
  test: paper.aprox:tolerance_of_step_sizes

aprox-bundle:
  source: aProx talk
  statement: The two-line bundle model tolerates far more step sizes than SGD.
  effect: *decades
  conditions: The floored model is our own variant, and we chose the data's scale after seeing results.
  needs: [aprox-regression-ill-conditioned]
  test: paper.aprox:wider_with
  given: {models: {plain: bundle, floored at zero: bundle_floored}}

aprox-nothing-worse:
  source: aProx talk
  statement: At their best step sizes, the truncated and proximal models are no slower than SGD at its best.
  effect: the percentage of seeds on which the slower model needs under 1.1 times SGD's steps
  conditions: This includes settings that we chose after seeing results.
  needs: [aprox-regression-no-noise, aprox-regression-low-noise, aprox-regression-ill-conditioned, aprox-hinge-no-noise, aprox-hinge-small-flips, aprox-hinge-large-flips, aprox-phase-retrieval, aprox-sensitivity]
  test: paper.aprox:nothing_worse
