# The titles, captions and footnotes of the results, by part, and in the order in which they are shown. A result
# that has the name of an experiment takes its title and its caption from config/. `claims` decide the
# verdict on a table or figure of the sources. Type none of our results here.

replication:
  # The paper
  mkl-fig1:
    title: "Figure 1: the surrogate loss is not convex"
    caption: >-
      The expected lowest of k = 3 draws from w₁², w₂² and (w₁ + w₂)², computed exactly. A ridge runs wherever
      two losses swap ranks. Even without noise or outliers, the loss that MKL-SGD descends has ridges.
  mkl-fig2:
    title: "Figure 2: when bad local minima exist"
    caption: >-
      A clean loss is w², and an outlier's 1.5·(w − 1)², so κ = 1.5; k = 2. On the right MKL-SGD, started among
      the outliers, ends further from the clean optimum than SGD. Both sides of the paper's Condition 1,
      computed exactly.
  mkl-fig3: {claims: [mkl-regression]}
  mkl-added-outliers: {}
  mkl-smart-start: {}
  table1:
    title: "Table 1: SGD, MKL-SGD and the oracle"
    claims: [mkl-table2, mkl-table4]
    footnotes:
      - >-
        Our MKL-SGD column keeps 0.6 of each batch, as the paper's caption (k = 5/3) says. The paper's
        MNIST entries come from other columns: 95.76, 95.96 and 94.20 are Table 2's 0.5 column, and
        96.49 appears only in Table 3, under random noise.
  mkl-fig4: {claims: [mkl-generalisation, mkl-cifar]} # its batch is CIFAR-10's, so it awaits Table 4
  mkl-fig5: &by-step {claims: [mkl-slower, mkl-more-robust, mkl-beats-median]}
  mkl-fig6: *by-step
  mkl-fig7: *by-step
  mkl-order-statistics: {}
  table2:
    claims: [mkl-table2]
    footnotes:
      - We planned five seeds. The last row got fifteen more after those had left much of it inconclusive.
  mkl-learning-rates: {}
  table3: {claims: [mkl-table3]}
  paper-vs-ours:
    title: "Tables 2 and 3: the paper's test accuracies and ours"
    caption: >-
      Each cell has five seeds, and twenty at the top right. It differs if the gap exceeds both one point and what
      seed noise explains. Agreement within a tolerance of over three points is inconclusive.
  table3-explained:
    claims: [table3-explained]
    footnotes:
      - >-
        The paper's values are those of Table 3's rows for 0.1, 0.2, 0.3 and 0.4, in that order. Here a
        corrupted label is redrawn from all ten classes, so a tenth of them stay right, and our oracle
        keeps those.
      - >-
        This reading was formed after seeing the table, and only the authors can confirm it. The fall of
        its oracle suggested it, and a trial on single seeds had already fitted the last three rows. So
        only the first row is a prediction, and there the readings hardly differ. The authors' notebook
        redraws a random label until it is wrong, which speaks against the ten classes.
  table3-readings: {}
  table4: {claims: [mkl-table4]}
  table4-torchvision:
    claims: [torchvision-table4]
    footnotes:
      - Test accuracy is in percent, after the last epoch. A cell gets a verdict once it has the paper's three seeds.
      - The oracle is SGD on all true labels, so the same runs stand in every row.
      - The column with one pass is a control of ours, whose BatchNorm sees the whole batch.
  table4-long:
    footnotes:
      - Test accuracy is in percent. The grid and the controls have seed 0, and the curves seeds 1 to 3.
      - SGD stops early at its best epoch on held-out labels. With one pass, BatchNorm sees the whole batch.
      - A gain is over SGD with the same seeds. The worst class is the lowest accuracy of any class in any seed.
  table4-medium: &flat-oracle
    footnotes:
      - >-
        The paper's oracle hardly changes with ε, although the clean samples grow fewer, so it probably
        saw all true labels. Ours sees only the clean samples.
  table4-medium-curves:
    title: Figure 4 on all 50,000 CIFAR-10 images, with our label filter and the oracle
    caption: The paper names no data set for this figure. Its batch of 16 is CIFAR-10's.
  table4-small: *flat-oracle

  # The talk
  aprox-models:
    title: The models of a loss, and where each one steps
    caption: A step minimises the model plus the squared distance moved, over 2α.
  aprox-divergence:
    title: Divergence of a gradient method
    caption: On x⁴/4 each gradient step overshoots further. Better models cannot.
  aprox-stability: {claims: [aprox-blow-up]}
  aprox-moreau:
    title: The Moreau envelope of |x|
    caption: The talk's slope λx holds only between −1/λ and 1/λ.
  aprox-regression-low-noise: &untuned {claims: [aprox-step-sizes]}
  confirmation-convex: {}
  aprox-regression-no-noise: *untuned
  aprox-regression-ill-conditioned: &tuned {claims: [aprox-step-sizes-tuned]}
  aprox-hinge-no-noise: *tuned
  aprox-hinge-small-flips: *tuned
  aprox-hinge-large-flips: *tuned
  aprox-phase-retrieval: *tuned
  aprox-projections: {}
  aprox-deconvolution: {}
  aprox-prox-linear: {}
  aprox-constrained: {}

extension:
  confirmation:
    footnotes:
      - >-
        Tuned SGD, early stopping and ELR have the learning rate that rivals-search picked. The batch of 6 is
        that of the authors' notebook.
  starvation:
    footnotes:
      - The experiment starvation trains for 200 epochs with directed noise, on fresh seeds.
      - Test accuracy is in percent, and a gain is over SGD with the same seeds. A class is lost if its accuracy ends below 5%.
      - >-
        With one pass, BatchNorm sees the whole batch, since MKL-SGD then steps on the forward pass that it
        selected by. Ranking by label compares each loss with those of its own label.
      - &best-epoch The best epoch is picked on the test set, so it bounds what early stopping could give.
  rivals-mnist:
    footnotes:
      - Test accuracy is in percent, and is the mean over seeds.
      - >-
        Each method has the settings that rivals-search picked for it. SGD, the warm-up and the oracle
        are references, with the paper's settings.
      - MKL-SGD by label ranks each loss among those of its own label.
      - The worst class is the lowest accuracy of any class in any seed.
      - >-
        Time is processor time, over SGD's on the same kind of processor, as medians over runs. The
        machines had other load: SGD's own column shows how much that matters.
  cifar10n:
    footnotes:
      - &picked-epoch >-
        Test accuracies are in percent, and all values are means over seeds. The picked epoch is the best
        on 5% of the given labels, which are held out.
      - &kept >-
        Kept is the share of the samples that a run still trains on at its end. MKL-SGD and co-teaching
        choose in each batch instead.
      - &detection >-
        AUC, precision, recall and F1 are those of finding the wrong labels, for the methods that score
        samples. The AUC by margin scores the same run's samples by their area under the margin.
      - >-
        ITLM's short rounds last two epochs, and the longer ones six. We added the second after the
        first had ended below SGD, and the claims use it.
      - &cleanlab >-
        cleanlab judges five-fold predictions of the same network, which is then trained without the
        labels that it flags.
  cifar10n-pretrained:
    footnotes:
      - *picked-epoch
      - >-
        Each method has the settings that cifar10n-pretrained-search picked for those labels. MKL-SGD
        by label ranks each loss among those of its own label. Most picks lie at an end of
        their range: the higher learning rate, and for MKL-SGD always the largest kept fraction, 0.9.
      - *kept
      - *detection
      - *cleanlab
      - The manual's page on finding wrong labels scores the command suspects on the same features.
  starvation-curves:
    title: Does a lost class come back on fresh seeds?
  table4-long-curves:
    title: Does a lost class come back within the paper's 200 epochs?
  effects: {title: "What MKL-SGD and auto gain over each other method on MNIST, in points"}
  confirmation-combined: {}
  combined-mnist: {}
  aprox-networks: {}
  combined-regression: {}
  combined-hinge: {}
  combined-phase-retrieval: {}
  auto-mnist: {}
  rivals-regression: {}

support:
  controls:
    footnotes:
      - Test accuracy is in percent, after the last epoch unless it says best epoch.
      - *best-epoch
      - Unchanged and paper values are for the same noise, rate and method in Tables 2 and 3.
  starvation-causes:
    footnotes:
      - The setting and the seeds are those of starvation, whose runs of SGD and MKL-SGD 0.5 stand in the first row.
      - Test accuracy is in percent, and a gain is over SGD on the same network and seeds. A class is lost if its accuracy ends below 5%.
      - *best-epoch
  rivals-search:
    footnotes:
      - >-
        Each value is the percentage of 1,250 held-out given labels that the network predicts at the epoch that rivals-mnist tests: the mean of
        one run under directed noise 0.4 and one under random noise 0.2. Since those labels are noisy too,
        a perfect network would score about 70.
      - Each method has its pick in all rows of rivals-mnist. Of equal scores, the first counts.
  cifar10n-pretrained-search: {title: The search for each method's settings on pretrained features}
  claims: {title: "Every claim, with its verdict"}
  aprox-sensitivity: {}
  confirmation-combined-clean: {}
  digits: {}
  controls-engines: {}
  combined-controls: {}
