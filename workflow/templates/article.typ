// Results come from data.json, which reporting/article.py writes from the tables. Type none here.
#let data = json("data.json")
#let title = "[Re] Two ways to make SGD robust: the lowest loss, and a better model"

#set document(title: title, date: none)
#set page(paper: "a4", margin: (x: 2.1cm, y: 2.3cm), numbering: "1")
#set text(size: 10.5pt)
#set par(justify: true)
#set heading(numbering: "1.1")
#set figure(placement: auto, numbering: "A") // numbers name the paper's tables and figures
#set table(stroke: none, inset: (x: 5pt, y: 3pt))
#show heading: set block(above: 1.3em, below: 0.8em)
#show figure.caption: set text(size: 9pt)
#show figure.where(kind: table): set figure.caption(position: top)
#show table: set par(justify: false)
#show table: set text(size: 8.5pt)
#show link: set text(fill: rgb("#00659f"))

// Text from the tables stays text, but for what stands between backticks.
#let prose(words) = for (place, part) in words.split("`").enumerate() {
  if calc.odd(place) { raw(part) } else { part.replace("'", "’") }
}
#let evidence(id) = prose(data.claims.at(id).evidence)
// As a predicate, so that a sentence stays whole when new runs change its verdict.
#let verdict(id) = {
  let word = data.claims.at(id).verdict
  if word.starts-with("holds") or word == "fails" { emph(word) } else [is #emph(word)]
}
#let plot(name, width, caption) = figure(image(name + ".pdf", width: width), caption: caption)
#let ruled(header, rows, ..options) = table(
  columns: header.len(), align: left, ..options,
  table.hline(), table.header(..header.map(strong)), table.hline(stroke: 0.5pt),
  ..rows.flatten(), table.hline(),
)

#align(center)[
  #block(text(size: 14.5pt, weight: "bold", hyphenate: false, title))
  A replication by the robust-sgd project. It has not been peer reviewed.
]

#pad(x: 1.2cm, y: 0.5em, text(size: 9.5pt)[
  *Abstract.* Stochastic gradient descent (SGD) suffers from wrong training labels and from badly
  chosen step sizes. MKL-SGD addresses the first by stepping on the samples with the lowest loss, and
  aProx the second by minimising a better model of the loss than its tangent. We reimplemented both,
  reran their experiments with paired seeds, checked their formal statements by computation, and
  added controls and rivals. #data.findings.map(each => prose(each.lead)).join(" ") One command
  rebuilds this article from the records of the runs.
])

= What was claimed

*MKL-SGD.* Shah, Wu and Sanghavi [1], “the paper”, draw $k$ samples at each step and update on the one
with the lowest loss. For networks they keep a fraction of each batch, such as 0.6. They claim that
this ends closer to the true weights than SGD does when a share $epsilon$ of the targets are outliers.
They support that with theorems, with linear regression, and with tables of test accuracy on MNIST
(their Tables 2 and 3) and CIFAR-10 (their Table 4).

*aProx.* Duchi's talk [2], on work with Asi [3, 4], replaces SGD's step by
$ x_(t+1) = op("argmin", limits: #true)_x { f_(x_t) (x) + 1 / (2 alpha_t) norm(x - x_t)^2 }, $
where $f_(x_t)$ is a model of one sample's loss. The tangent gives SGD. The _truncated_ model is the
tangent floored at zero, and the _proximal_ model is the loss itself. The talk claims that these
converge over a far wider range of step sizes than SGD, and are no slower. We checked its slides, and
not the two papers behind them.

= Method

We wrote both methods anew in Python. Where a source is silent, we took the setting from its authors'
code [5, 6] or chose it, and `docs/settings.md` gives the origin of each. A few were chosen after
seeing results, and are marked so.

*Networks.* On MNIST [7] we follow the paper: 5,000 training images, a small convolutional network,
batches of 10, and 80 epochs. _Directed_ noise turns a label into the class after the next, and
_random_ noise into any other class. The _oracle_ is SGD on the right labels alone. All methods in a
row share their images, wrong labels, starting weights and dropout draws, so we compare them seed by
seed, with Student's $t$ intervals. On CIFAR-10 [8] we could afford only a ResNet-18 of a quarter of
the width for a tenth of the epochs, and five convolutions on 10,000 images for all 200.

*Agreement.* A cell _differs_ from the paper's if the two are further apart than one point and than
95% of seed noise. Otherwise it is _reproduced_, or _inconclusive_ if that noise exceeds three points.
This rule was fixed before any run. The rules for most claims were written after we had seen results.

*Convex problems.* Regression has 1,000 samples, whose outliers' targets are replaced by standard
normal draws. For aProx, a trial counts its steps until it is within a fixed accuracy of the optimum,
with step sizes $alpha_0 t^(-0.6)$. Asi's own code [9] tests networks. It trains a ResNet-18
with ELU units on all of MNIST, in batches of 64 for 25 epochs, and counts the epochs to a target
accuracy. We do that with our small network and 5,000 images. Our truncated step is the same, but takes its norm over all parameter groups and
allows another floor than zero.

= Results

#data.how_to_read

#enum(..data.findings.map(each => [*#prose(each.lead)* #prose(each.detail)]))

== MKL-SGD on MNIST and CIFAR-10

@agreement sets every cell of the paper's Tables 2 and 3 beside ours, and @mnist gives three of their
columns. The paper compares with SGD after its last epoch, when SGD has memorised many wrong labels.
That is why we also give the gain over SGD stopped early. The best test epoch is not available in
practice, and bounds what stopping could give.

#plot("paper-vs-ours", 100%)[Our MNIST accuracies against the paper's.] <agreement>

#figure(
  ruled(
    ("Noise", "ε", "Seeds", "SGD", "paper", "MKL-SGD 0.6", "paper", "Oracle", "paper"), data.mnist,
  ),
  caption: [MNIST test accuracy in percent: our mean ± half its 95% interval, and the paper's value.
    An asterisk marks a cell that differs.],
) <mnist>

The claim that selection costs accuracy on clean labels #verdict("control-clean-labels"). On CIFAR-10 it has a larger price.
A class that is hard at first has high losses, is rarely kept, and so is never learned: it is
_starved_ (@cifar). On the paper's whole schedule (@long), the claim that such a class comes back
#verdict("long-recovery"). The claim that MKL-SGD beats SGD stopped at its best epoch
#verdict("long-early-stopping"), and the claim that the columns are ordered as in Table 4
#verdict("long-ordering") (@gains). Our reduced scale says little about the paper's own numbers.

#plot("table4-medium", 100%)[CIFAR-10 by class, at reduced scale.] <cifar>

#plot("table4-long-curves", 100%)[CIFAR-10 on the paper's schedule, at reduced scale.] <long>

#plot("table4-long", 100%)[Gains over SGD in Table 4's grid: the paper's, and ours at reduced scale.] <gains>

== MKL-SGD on regression

@regression redraws the paper's Figure 3. The paper does not say how its outliers are made, and the
result depends on it: the claim #verdict("mkl-added-outliers") if they are added to the targets.
Against SGD on the absolute or the Huber loss, which the paper does not try, the claim that MKL-SGD
ends closer #verdict("rivals-robust-losses").

#plot("mkl-fig3", 85%)[Regression with outliers.] <regression>

== aProx

@steps shows the talk's central picture, on least squares with settings from the authors' group [6].
Its figures on the hinge loss, phase retrieval and poor conditioning came out only after we had changed
a setting that the slides leave open. @sensitivity shows what happens without those changes. The claim
that better models are no slower than SGD at its best step size #verdict("aprox-nothing-worse").

On our MNIST network, the claim that truncation tolerates far more step sizes than SGD
#verdict("aprox-networks"). The same claim against Adam #verdict("aprox-adam").

#plot("aprox-regression-low-noise", 72%)[Steps to accuracy, by step size.] <steps>

#plot("aprox-sensitivity", 95%)[Settings that we did not choose in the talk's favour.] <sensitivity>

= What differs, and why

*Table 3.* Suppose that its rates were really 0.1, 0.3, 0.5 and 0.7, and that a corrupted label was
redrawn from all ten classes. Then, #data.explained. But we formed this reading after seeing the table,
so it is a fit and not a prediction. And the authors' notebook redraws a random label until it is
wrong, which speaks against the second of those changes. Only they can say what was run.

*Formal statements.* We checked each lemma and theorem numerically, on random and on adversarial
instances. @errata lists those that fail under their most charitable reading. Each has a small
counterexample and a repair that passed our checks, in `docs/errata.md`. None bears on the experiments.

#figure(
  ruled(
    ("Statement", "Says", "Counterexample"),
    data.claims.values().filter(each => each.note != "" and each.verdict == "fails")
      .map(each => (raw(each.id), prose(each.statement), prose(each.found))),
    columns: (9em, 2fr, 3fr), row-gutter: 2pt,
  ),
  caption: [Formal statements that fail. The true weights are w\* = 0, and the _ball_ is where every
    clean loss is below every outlier's.],
) <errata>

= Our extensions

*A selection without a kept fraction.* MKL-SGD's fraction must suit a noise rate that is rarely known.
Our `auto` averages the network's predictions over epochs, clusters them, and leaves out the labels
that disagree with their cluster. It drops nothing where classes overlap too much to tell. Without the
clustering it is close to SELF [10], and we call that `self`. @auto sets it beside those and ELR [11].
Each method has the best of three learning rates and three values of its main parameter, judged on
held-out noisy labels with other seeds. _Pair_ noise turns a label into the next class, and _one-way_ noise affects five of the ten classes.

#figure(
  ruled(("Noise, ε", "SGD stopped early", "MKL-SGD 0.6", "ELR", "Self"), data.auto),
  caption: [What `auto` gains over four methods on MNIST, in points, with paired 95% intervals.],
) <auto>

CIFAR-10N [12] has wrong labels that come from people. On its worst ones, at reduced scale and with
early stopping, the accuracies are as follows, with half their 95% interval where there are several
seeds: #data.human.join(", "). The claim that the clustering gains there
#verdict("human-clustering").

On CIFAR-10 with simulated noise, the claim that `auto` beats SGD #verdict("auto-cifar"). On all 50,000 images
and on CIFAR-10N, the runs of `auto` and co-teaching, marked ‡, come from earlier definitions. That `auto`
waited eight epochs, by which time a network can have memorised the wrong labels.

*Both methods together.* Neither source combines them. Selection handles the outliers and truncation
the step size (@both). The obvious rival is a truncated step on a robust loss, so we ran that too.
#evidence("combined-regression")

#plot("combined-regression", 72%)[Outliers and bad step sizes at once.] <both>

#block(breakable: false)[
  = Limits

  #list(..data.limits.map(prose))
]

#heading(numbering: none)[References]

#set text(size: 9pt)
#enum(
  numbering: "[1]",
  [V. Shah, X. Wu and S. Sanghavi. Choosing the sample with lowest loss makes SGD robust. _AISTATS_, PMLR 108, 2020.],
  [J. C. Duchi. The importance of better models in stochastic optimization. Slides of a talk.],
  [H. Asi and J. C. Duchi. The importance of better models in stochastic optimization. _PNAS_, 2019.],
  [H. Asi and J. C. Duchi. Stochastic (approximate) proximal point methods: convergence, optimality, and adaptivity. _SIAM Journal on Optimization_, 2019.],
  link("https://github.com/vatsal2020/mkl"),
  link("https://github.com/garyxcheng/parallel-aprox"),
  [Y. LeCun, C. Cortes and C. Burges. The MNIST database of handwritten digits.],
  [A. Krizhevsky. Learning multiple layers of features from tiny images. Technical report, 2009.],
  link("https://github.com/HilalAsi/APROX-Robust-Stochastic-Optimization-Algorithms"),
  [D. T. Nguyen and others. SELF: learning to filter noisy labels with self-ensembling. _ICLR_, 2020.],
  [S. Liu, J. Niles-Weed, N. Razavian and C. Fernandez-Granda. Early-learning regularization prevents memorization of noisy labels. _NeurIPS_, 2020.],
  [J. Wei, Z. Zhu, H. Cheng, T. Liu, G. Niu and Y. Liu. Learning with noisy labels revisited: a study using real-world human annotations. _ICLR_, 2022.],
)

#heading(numbering: none)[Appendix: every claim about the experiments]

Each is split into cases, such as noise rates, and tested at 5%. It _holds_ if all cases are for it, and
_holds with conditions_ if the rest are undecided. It is _mixed_ with cases on both sides, and _fails_ if
some are against it and none for. A whole table also fails if no more of its cells are reproduced than
differ. `results/report.html` has the evidence.

#ruled(
  ("Source", "Claim", "Verdict"),
  data.claims.values().filter(each => each.note == "")
    .map(each => (each.source, prose(each.statement), each.verdict)),
  columns: (auto, 1fr, auto), inset: (x: 4pt, y: 2pt),
)
