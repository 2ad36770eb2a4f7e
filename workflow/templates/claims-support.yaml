# The claims about controls. claims-replication.yaml explains the keys.

control-clean-labels:
  statement: On clean labels, selection costs accuracy.
  effect: SGD's gain in points of test accuracy
  needs: [controls]
  test: analysis.comparisons:beats
  given: {methods: [sgd], others: ["0.7", "0.5"], eps: 0}

control-random-half:
  statement: The gain comes from selection, not from a smaller batch.
  effect: the gain in points of the lowest half of each batch over a random half
  needs: [controls, table2]
  test: analysis.comparisons:compared
  given:
    cases:
      ε = 0.4: [{of: table2, eps: 0.4, column: "0.5"}, {eps: 0.4, column: "0.5", selection: random}]

control-early-stopping:
  statement: With 40% directed label noise, keeping half beats SGD at its best epoch on the test set.
  effect: &points the gain in points of test accuracy
  needs: [controls]
  test: analysis.comparisons:compared
  given:
    cases:
      at its last epoch:
        - {eps: 0.4, evaluate_every_epoch: true, column: "0.5"}
        - {eps: 0.4, evaluate_every_epoch: true, column: sgd, measure: best_accuracy}
      at its own best:
        - {eps: 0.4, evaluate_every_epoch: true, column: "0.5", measure: best_accuracy}
        - {eps: 0.4, evaluate_every_epoch: true, column: sgd, measure: best_accuracy}

control-best-epoch:
  statement: With 40% directed label noise, MKL-SGD that keeps 0.6 beats SGD at its last epoch, and at its best on the test set.
  effect: *points
  caveat: We added this claim after seeing its runs.
  needs: [controls, table2]
  test: analysis.comparisons:compared
  given:
    cases:
      last epoch: [{of: table2, eps: 0.4, column: "0.6"}, {variant: early stopping, column: sgd}]
      best epoch:
        - {of: table2, eps: 0.4, column: "0.6"}
        - {variant: early stopping, column: sgd, measure: best_accuracy}

fresh-baselines:
  statement: With 40% directed label noise, MKL-SGD also beats plain SGD, early stopping, and SGD at the batch of 6 in the authors' notebook.
  effect: *points
  needs: [confirmation]
  test: analysis.comparisons:beats
  given: {methods: ["0.6"], others: [sgd, early-stopping, batch-6], variant: directed}

mkl-fig4-best-epoch:
  statement: In Figure 4, MKL-SGD's best epoch beats SGD's.
  effect: *points
  needs: [mkl-fig4]
  test: paper.controls:best_epoch

control-engines:
  statement: Over whole runs, the two engines agree to within 0.5 points.
  effect: the torch engine's gain in points over the fused one
  caveat: We fixed the cell and the margin before the torch engine's runs.
  needs: [controls-engines, table2]
  test: analysis.comparisons:compared
  given:
    by: equivalent
    margin: 0.5
    cases:
      keep 0.6 at ε = 0.2: [{eps: 0.2, column: "0.6"}, {of: table2, eps: 0.2, column: "0.6"}]
  partial: true

control-collapse:
  statement: On clean labels, keeping half of each batch can collapse, on either engine.
  effect: the number of runs that end below 20% test accuracy
  needs: [controls, controls-engines]
  test: paper.controls:collapse
  partial: true

control-dropout:
  statement: Table 3's last row was made without dropout.
  effect: our mean accuracy minus the printed one, in points
  needs: [controls]
  test: paper.controls:dropout

aprox-stricter:
  statement: On noisy least squares, the truncated step also converges over a wider range of learning rates than SGD if the target is stricter or the noise larger.
  effect: the gain in decades of learning rate
  caveat: >-
    We chose these two settings to be hard. With large steps the truncated iterate hovers above the optimum, at an excess
    loss that grows with the noise, so it meets only a target that lies above that level.
  needs: [aprox-sensitivity]
  test: paper.controls:with_a_stricter_target

causes-groupnorm:
  statement: MKL-SGD also loses a class of CIFAR-10 on a network with GroupNorm, which has no batch statistics.
  effect: &starved the number of runs in which some class ends below 5% accuracy
  needs: [starvation-causes]
  test: analysis.comparisons:loses_a_class
  given: {variant: GroupNorm, name: "0.5"}
  partial: true

causes-worst-class:
  statement: With GroupNorm too, SGD does better than MKL-SGD in the worst class.
  effect: the gain in the worst class, in points of test accuracy
  needs: [starvation-causes]
  test: analysis.comparisons:compared
  given:
    cases:
      worst class:
        - {name: sgd, measure: worst_class, variant: GroupNorm}
        - {name: "0.5", measure: worst_class, variant: GroupNorm}
  partial: true

causes-keep:
  statement: MKL-SGD also loses a class of CIFAR-10 if it keeps 0.6 of each batch, and not half.
  effect: *starved
  needs: [starvation-causes]
  test: analysis.comparisons:loses_a_class
  given: {name: "0.6"}
  partial: true

clean-collapse:
  statement: With clean labels too, the truncated step can collapse at a large learning rate, with or without selection.
  effect: the number of seeds that end below 20% test accuracy at some learning rate
  needs: [confirmation-combined-clean]
  test: extensions.combined:truncation_can_collapse

clean-truncation:
  statement: At its worst learning rate from 0.1 to 100, the truncated step does better with clean labels than with 30% wrong ones.
  effect: the gain in points of test accuracy, with each seed at its worst learning rate
  caveat: Wrong labels also cost some accuracy at the best learning rate, so a small gain would say nothing of tolerance.
  needs: [confirmation-combined-clean, confirmation-combined]
  test: extensions.controls:wrong_labels_undo_truncation

combined-adam:
  statement: With wrong labels, the truncated step with selection beats Adam, each at its best rate.
  effect: the gain in points of test accuracy, if each rate is picked on the other seeds
  needs: [combined-controls, combined-mnist]
  test: extensions.controls:against_adam

combined-clean-labels:
  statement: On clean labels, the truncated step does better without selection.
  effect: *points
  needs: [combined-controls]
  test: analysis.comparisons:beats
  given: {methods: [sgd], others: ["0.6"], eps: 0, model: truncated}
