# The claims about our own questions. claims-replication.yaml explains the keys.

confirm-random:
  statement: On MNIST with 40% random label noise, SGD with a tuned learning rate beats MKL-SGD that keeps 0.6.
  effect: &points the gain in points of test accuracy
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: [tuned-sgd], others: ["0.6"], variant: random}
  primary: true

fresh-random:
  statement: With 40% random label noise, MKL-SGD that keeps 0.6 beats SGD at the same learning rate.
  effect: *points
  caveat: &late We added this claim after seeing its runs.
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [sgd], variant: random}

confirm-clean:
  statement: On MNIST with clean labels, SGD beats MKL-SGD that keeps 0.6.
  effect: *points
  caveat: Keeping more costs less, as control-clean-labels shows.
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: [sgd], others: ["0.6"], variant: no noise}
  primary: true

confirm-clustering:
  statement: On MNIST with 45% pair-flip noise, auto beats the same filter, with the same safeguards, without its clustering.
  effect: *points
  caveat: In some runs those safeguards let the filter without clustering drop nothing, as fresh-unclustered shows.
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [no-clustering], variant: pair}
  primary: true

fresh-unclustered:
  statement: Without its clustering, the filter drops nothing in some runs, and auto beats it in the others too.
  effect: the number of such runs, or the gain in points of test accuracy
  caveat: *late
  needs: [confirmation]
  test: extensions.confirmation:without_clustering

fresh-auto:
  statement: On fresh seeds, auto beats MKL-SGD and ELR.
  effect: *points
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: ["0.6", elr]}

confirm-starvation:
  statement: On CIFAR-10 with 20% directed label noise, SGD's worst class is more accurate than MKL-SGD's, if that keeps half and steps in a second pass through BatchNorm.
  effect: &worst the gain in the worst class, in points of test accuracy
  caveat: &conditions >-
    We added these conditions to the statement after its test. With one pass the effect is far smaller, as fresh-one-pass-gaps shows, and
    starvation-causes tries GroupNorm and keeping 0.6. One run with one pass and one that keeps 0.6, neither with a lost class, were on record before we fixed the claim.
  needs: [starvation]
  test: analysis.comparisons:compared
  given:
    cases:
      worst class: [{name: sgd, measure: worst_class}, {name: "0.5", measure: worst_class}]
  primary: true

confirm-by-label:
  statement: On CIFAR-10 with 20% directed label noise, ranking the losses within each label improves MKL-SGD, if that keeps half and steps in a second pass through BatchNorm.
  effect: *points
  caveat: *conditions
  needs: [starvation]
  test: analysis.comparisons:beats
  given: {methods: [by-label], others: ["0.5"]}
  primary: true

fresh-lost-class:
  statement: After 200 epochs on CIFAR-10, MKL-SGD has lost a class in some runs, and SGD and ranking by label in none.
  effect: &starved the number of runs in which some class ends below 5% accuracy
  needs: [starvation]
  test: extensions.lost_classes:only_plain_selection_loses_a_class

fresh-recovery:
  statement: On fresh seeds, a class that MKL-SGD has lost after 20 epochs comes back within the paper's 200.
  effect: &back the class's final test accuracy in percent, which must reach 5
  needs: [starvation]
  test: extensions.lost_classes:classes_come_back

fresh-worst-class:
  statement: On fresh seeds, ranking the losses within each label improves MKL-SGD's worst class.
  effect: *worst
  needs: [starvation]
  test: analysis.comparisons:compared
  given:
    cases:
      worst class: [{name: by-label, measure: worst_class}, {name: "0.5", measure: worst_class}]

fresh-cifar:
  statement: After 200 epochs on CIFAR-10, MKL-SGD and ranking by label each beat SGD, at its last epoch and at its best.
  effect: *points
  caveat: SGD's best epoch is picked on the test set, so it bounds what early stopping could give.
  needs: [starvation]
  test: analysis.comparisons:compared
  given:
    cases:
      MKL-SGD, last epoch: [{name: "0.5"}, {name: sgd}]
      MKL-SGD, best epoch: [{name: "0.5"}, {name: sgd, measure: best_accuracy}]
      by label, last epoch: [{name: by-label}, {name: sgd}]
      by label, best epoch: [{name: by-label}, {name: sgd, measure: best_accuracy}]

fresh-one-pass:
  statement: MKL-SGD also loses a class of CIFAR-10 if it makes no second pass through BatchNorm.
  effect: *starved
  needs: [starvation]
  test: analysis.comparisons:loses_a_class
  given: {name: one-pass}

fresh-second-pass:
  statement: On CIFAR-10, MKL-SGD does better with a second pass through BatchNorm than without.
  effect: the gain in points, over all classes or in the worst one
  needs: [starvation]
  test: analysis.comparisons:compared
  given:
    cases:
      test accuracy: [{name: "0.5"}, {name: one-pass}]
      worst class: [{name: "0.5", measure: worst_class}, {name: one-pass, measure: worst_class}]

fresh-one-pass-gaps:
  statement: If MKL-SGD makes only one pass through BatchNorm, SGD still beats it in the worst class, and ranking by label overall.
  effect: the gain in points, in the worst class or over all classes
  caveat: *late
  needs: [starvation]
  test: analysis.comparisons:compared
  given:
    cases:
      worst class: [{name: sgd, measure: worst_class}, {name: one-pass, measure: worst_class}]
      test accuracy: [{name: by-label}, {name: one-pass}]

torchvision-lost-class:
  statement: On that network too, MKL-SGD 0.5 ends with a class below 5% accuracy.
  effect: *starved
  needs: [table4-torchvision]
  test: analysis.comparisons:loses_a_class
  given: {name: "0.5"}
  partial: true

cifar-medium-starvation:
  statement: On all 50,000 images too, MKL-SGD ends with a class below 5% accuracy.
  effect: the test accuracy of the worst class in percent
  needs: [table4-medium]
  test: extensions.lost_classes:starves_on_all_images
  partial: true

class-starvation:
  statement: Runs that select low losses end with a class below 5% accuracy more often than SGD and the oracle do.
  effect: the difference in the share of such runs, in percentage points
  caveat: Only the runs on CIFAR-10 are at reduced scale. The seeds column counts the runs that select.
  needs: [table4-small, table2, table3]
  test: extensions.lost_classes:starves
  partial: true

cifar-warm-up:
  statement: After a warm-up, MKL-SGD beats SGD on CIFAR-10 at our reduced scale.
  effect: *points
  caveat: We added this claim after seeing three of its six runs with a warm-up.
  needs: [table4-small]
  test: analysis.comparisons:beats
  given: {methods: [warm], others: [sgd]}
  partial: true

cifar-remedies:
  statement: On CIFAR-10 at reduced scale, neither auto nor MKL-SGD after a warm-up loses a class.
  effect: *starved
  needs: [table4-small, table4-medium]
  test: extensions.lost_classes:remedies_starve_no_class
  partial: true

long-recovery:
  statement: A class that MKL-SGD has lost after 20 epochs comes back within the paper's 200.
  effect: *back
  needs: [table4-long]
  test: extensions.lost_classes:classes_come_back
  partial: true

long-early-stopping:
  statement: On the paper's schedule, MKL-SGD beats SGD at its best epoch on the test set.
  effect: *points
  needs: [table4-long]
  test: analysis.comparisons:compared
  given:
    cases:
      ε = 0.2: [{variant: curves, name: "0.5"}, {variant: curves, name: sgd, measure: best_accuracy}]
  partial: true

long-by-label:
  statement: On the paper's schedule, ranking the losses within each label improves MKL-SGD.
  effect: *points
  needs: [table4-long]
  test: analysis.comparisons:beats
  given: {methods: [by-label], others: ["0.5"], variant: curves}
  partial: true

long-worst-class:
  statement: On the paper's schedule, ranking the losses within each label improves MKL-SGD's worst class.
  effect: *worst
  caveat: We added this claim after seeing its runs.
  needs: [table4-long]
  test: analysis.comparisons:compared
  given:
    cases:
      worst class:
        - {name: by-label, measure: worst_class, variant: curves}
        - {name: "0.5", measure: worst_class, variant: curves}
  partial: true

auto-beats-rivals:
  statement: On MNIST auto beats each rival method.
  effect: *points
  needs: [rivals-mnist]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [tuned-sgd, early-stopping, gce, itlm, coteaching, elr]}

auto-beats-mkl:
  statement: On MNIST auto beats MKL-SGD at the paper's 0.6.
  effect: *points
  needs: [rivals-mnist]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: ["0.6"]}

auto-clustering:
  statement: On MNIST auto beats Self.
  effect: *points
  needs: [rivals-mnist]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [self]}

mkl-beats-rivals:
  statement: MKL-SGD at the paper's 0.6 beats each rival method.
  effect: *points
  needs: [rivals-mnist]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [tuned-sgd, early-stopping, gce, itlm, coteaching, elr]}

mkl-warmup:
  statement: A warm-up improves MKL-SGD.
  effect: *points
  needs: [rivals-mnist]
  test: analysis.comparisons:beats
  given: {methods: [warm], others: ["0.6"]}

auto-clean-labels:
  statement: On clean labels, auto is within 0.3 points of SGD.
  effect: *points
  needs: [rivals-mnist]
  test: analysis.comparisons:compared
  given:
    by: equivalent
    margin: 0.3
    cases:
      no noise: [{eps: 0, name: auto}, {eps: 0, name: sgd}]

rivals-time:
  statement: On MNIST with 20% directed label noise, MKL-SGD, ranking by label, ELR, auto and co-teaching each take under twice SGD's processor time.
  effect: the mean ratio to SGD's time
  caveat: The machines had other load, which moves a ratio by about a fifth. We added this claim after seeing its runs.
  needs: [rivals-mnist]
  test: extensions.rivals:under_twice_the_time

auto-beats-best-fraction:
  statement: In Tables 2 and 3, auto beats the best kept fraction of each row, picked in hindsight.
  effect: *points
  needs: [auto-mnist, table2, table3]
  test: extensions.rivals:beats_best_fraction

auto-starves-none:
  statement: On MNIST, no class ends below 50% in any run of auto.
  effect: the lowest test accuracy of any class in percent
  needs: [rivals-mnist, auto-mnist]
  test: extensions.rivals:starves_none

auto-cifar:
  statement: On CIFAR-10 at reduced scale, auto beats SGD, with the settings that it has on MNIST.
  effect: *points
  needs: [table4-small, table4-medium]
  test: extensions.rivals:auto_beats_sgd
  partial: true

auto-drops-labels:
  statement: On CIFAR-10 at reduced scale, auto's safeguards let it drop wrong labels.
  effect: the percentage of the labels that its last epoch leaves out
  caveat: We added this claim after seeing three runs that dropped nothing.
  needs: [table4-small, table4-medium]
  test: extensions.rivals:auto_drops_labels
  partial: true

human-auto:
  statement: On CIFAR-10N, auto beats SGD with early stopping.
  effect: *points
  needs: [cifar10n]
  test: extensions.cifar10n:auto_beats_sgd
  partial: true

human-rivals:
  statement: On CIFAR-10N, auto beats each rival method.
  effect: *points
  needs: [cifar10n]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [gce, itlm-long, coteaching, elr]}
  partial: true

human-clustering:
  statement: On CIFAR-10N, auto beats Self.
  effect: *points
  needs: [cifar10n]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [self]}
  partial: true

human-mkl:
  statement: On CIFAR-10N, MKL-SGD beats SGD with early stopping.
  effect: *points
  needs: [cifar10n]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [sgd]}
  partial: true

human-by-label:
  statement: On CIFAR-10N, ranking the losses within each label improves MKL-SGD.
  effect: *points
  needs: [cifar10n]
  test: analysis.comparisons:beats
  given: {methods: [by-label], others: ["0.6"]}
  partial: true

human-detection:
  statement: On CIFAR-10N's worst labels, auto finds the wrong ones better than SGD's margins do.
  effect: the gain in hundredths of AUC
  needs: [cifar10n]
  test: extensions.cifar10n:auto_finds_more
  partial: true

human-clean:
  statement: On clean CIFAR-10, auto is at most 1 point below SGD.
  effect: auto's test accuracy minus SGD's, which must lie above −1
  needs: [cifar10n]
  test: analysis.comparisons:compared
  given:
    by: no_worse
    margin: 1.0
    cases:
      clean: [{variant: clean, name: auto}, {variant: clean, name: sgd}]
  partial: true

pretrained-mkl:
  statement: On pretrained features, MKL-SGD beats SGD with early stopping.
  effect: *points
  needs: [cifar10n-pretrained]
  test: analysis.comparisons:beats
  given: {methods: [mkl-sgd], others: [sgd]}

pretrained-by-label:
  statement: On pretrained features, ranking the losses within each label improves MKL-SGD.
  effect: *points
  needs: [cifar10n-pretrained]
  test: analysis.comparisons:beats
  given: {methods: [by-label], others: [mkl-sgd]}

pretrained-auto:
  statement: On pretrained features, auto beats SGD with early stopping.
  effect: *points
  needs: [cifar10n-pretrained]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [sgd]}

pretrained-rivals:
  statement: On pretrained features, auto beats each rival method.
  effect: *points
  needs: [cifar10n-pretrained]
  test: analysis.comparisons:beats
  given: {methods: [auto], others: [gce, itlm, coteaching, elr, self, cleanlab]}

rivals-torrent:
  statement: On the paper's own problem, TORRENT beats all four kinds of MKL-SGD.
  effect: &closer the percentage of seeds on which it ends closer to w*, in its weakest comparison
  needs: [rivals-regression]
  test: extensions.rivals_regression:torrent_wins

rivals-robust-losses:
  statement: With outliers, MKL-SGD with k = 5 beats SGD on the absolute and on the Huber loss.
  effect: *closer
  needs: [rivals-regression]
  test: extensions.rivals_regression:wins
  given: {method: linear min5, rivals: [linear absolute, linear huber]}

rivals-regressor:
  statement: With outliers, MKLRegressor beats HuberRegressor.
  effect: *closer
  needs: [rivals-regression]
  test: extensions.rivals_regression:wins
  given: {method: mklregressor, rivals: [huberregressor]}

aprox-networks:
  source: Asi's code
  statement: On a network too, truncation tolerates far more step sizes than SGD.
  effect: &decades the gain in decades of step size over which most trials succeed, of which one is needed
  caveat: &smaller This is at reduced scale, since Asi's code trains a ResNet-18 on all of MNIST.
  needs: [aprox-networks]
  test: extensions.aprox_networks:wider_than
  given: {rival: SGD}
  partial: true

aprox-adam:
  statement: On a network, truncation tolerates far more step sizes than Adam.
  effect: *decades
  caveat: *smaller
  needs: [aprox-networks]
  test: extensions.aprox_networks:wider_than
  given: {rival: Adam}
  partial: true

confirm-combined:
  statement: On MNIST with 30% directed label noise, selection improves the truncated step at its worst learning rate from 0.1 to 100.
  effect: &worst-rate the gain in points of test accuracy, with each seed at its worst learning rate
  needs: [confirmation-combined]
  test: extensions.combined:both_beat
  given: {model: truncated, column: sgd}
  primary: true

fresh-selection-alone:
  statement: In the same runs, the truncated step improves MKL-SGD at its worst learning rate.
  effect: *worst-rate
  needs: [confirmation-combined]
  test: extensions.combined:both_beat
  given: {model: linear, column: "0.6"}

fresh-collapse:
  statement: With wrong labels, the truncated step can collapse at a large learning rate, with or without selection.
  effect: the number of seeds that end below 20% test accuracy at some learning rate
  caveat: We added this claim after seeing its runs.
  needs: [confirmation-combined]
  test: extensions.combined:truncation_can_collapse

combined-mnist:
  statement: On MNIST with wrong labels, the truncated step with selection beats either part alone.
  effect: *points
  caveat: These three seeds were lucky. On fresh ones the combination sometimes collapses, as fresh-collapse shows.
  needs: [combined-mnist]
  test: extensions.combined:on_mnist

combined-regression:
  statement: Only selection and a better model together survive both 40% outliers and five decades of step size.
  effect: the number of methods whose median relative error stays under 0.1 (there must be one, and all must combine the two)
  needs: [combined-regression]
  test: extensions.combined:on_regression

combined-hinge-flips:
  statement: Wrong labels destroy the truncated model's tolerance of large step sizes.
  effect: the error in points that α₀ = 1000 adds to α₀ = 1, beyond what it adds on clean labels
  conditions: &margin We chose the hinge problem's margin after seeing results.
  needs: [combined-hinge]
  test: extensions.combined:flips_destroy_the_tolerance

combined-hinge-selection:
  statement: With wrong labels, selection gives much of that tolerance back.
  effect: the error in points that selection saves at α₀ = 1000
  conditions: *margin
  needs: [combined-hinge]
  test: extensions.combined:selection_gives_it_back

combined-hinge-price:
  statement: On clean labels, selection has a price.
  effect: the error in points that selection adds at α₀ = 1000
  conditions: *margin
  needs: [combined-hinge]
  test: extensions.combined:price_on_clean_labels

combined-phase-retrieval:
  statement: With corrupted measurements and a large step size, selection helps the truncated model.
  effect: the percentage of seeds on which it ends closer, at α₀ = 1000
  conditions: We chose the problem's dimension after seeing results.
  needs: [combined-phase-retrieval]
  test: extensions.combined:on_phase_retrieval
