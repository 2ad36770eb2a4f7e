// Jinja fills this in before Typst sets it. Type no result: look it up, as reporting/prose.py shows.
#let title = "[Re] Two ways to make SGD robust: choosing the lowest loss, and truncating the step"

#set document(title: title, date: none)
#set page(paper: "a4", margin: (x: 2.3cm, y: 2.3cm), numbering: "1")
#set text(size: 10.5pt)
#set par(justify: true)
#set heading(numbering: "1.1")
#set math.equation(numbering: "(1)")
#set figure(placement: auto, numbering: "A") // numbers are left to the paper's own tables and figures
#set table(stroke: none, inset: (x: 5pt, y: 3pt))
#show heading: set block(above: 1.3em, below: 0.8em)
#show figure.caption: set text(size: 9pt)
#show figure.caption: set align(left)
#show figure.where(kind: table): set figure.caption(position: top)
#show table: set par(justify: false)
#show table: set text(size: 8.5pt)
#show link: set text(fill: rgb("#00659f"))

#let plot(name, marks, width, point) = figure(
  image(name + ".svg", width: width), caption: [#point #marks],
)
#let traced(number, anchor) = link("report.html#" + anchor, text(fill: black, number))
#let sources(ids) = text(size: 7pt, fill: luma(90), "[" + ids + "]")
#let argmin = math.op("argmin", limits: true)

#align(center)[
  #block(text(size: 14.5pt, weight: "bold", hyphenate: false, title))
  A replication by the robust-sgd project. It has not been peer reviewed.
]

#pad(x: 1.1cm, y: 0.5em, text(size: 9.5pt)[
#let sources(ids) = none // the sections name the claims
{% call passage() %}
{% set directed, clean = case("confirm-directed", "for"), case("confirm-clean", "for") %}
{% set _ = claim("mkl-theorem2", "fails"), claim("aprox-stricter", "inconclusive"), claim("clean-truncation", "holds") %}
{% set _ = claim("confirm-starvation", "holds"), claim("fresh-lost-class", "holds") %}
*Abstract.* We replicate two remedies for weaknesses of stochastic gradient descent (SGD). Against wrong labels, MKL-SGD
(Shah and others, 2020) trains only on the samples of each batch with the lowest loss. Its MNIST table for systematically wrong
labels is {{ verdict("mostly reproduced", "table2") }}: with 40% of them wrong, it beats SGD with a tuned learning rate by {{ directed.effect(0) }} points of test accuracy.
Its table for randomly wrong labels is {{ verdict("not reproduced", "table3") }}: MKL-SGD still beats SGD, but our accuracies are far higher than the printed ones. Its CIFAR-10 table is
{{ verdict("not tested", "table4") }}, for lack of a GPU. On regression with outliers it beats SGD as reported. But, unlike in the paper, picking the lowest loss among more samples is not always more robust. The paper's main theorem has a
counterexample. Against badly chosen learning rates, aProx (from a talk by Duchi, on work with Asi) shortens any step that would overshoot.
On least squares it works over a far wider range of learning rates than SGD, as the talk suggests, but on noisy data only if a rough solution is enough.
On most of the talk's five harder problems, we saw that wider range only with settings that we chose after seeing results. Beyond the sources, we find three limits. MKL-SGD
loses {{ clean.effect(0) }} points on clean MNIST labels. On small CIFAR-10 networks with BatchNorm, MKL-SGD can fail to learn a whole class, most often if BatchNorm sees only the kept samples. And on MNIST, wrong
labels make aProx collapse more often at large learning rates.

{% endcall %}
])

{% macro row(name, anchor, reports, word) %}
    [#traced({{ string(name) }}, {{ string(anchor) }}): {{ reports }}], [*{{ word }}*], [{{ passage(caller) | trim }}],
{% endmacro %}
#figure(
  placement: none,
  table(
    columns: (5fr, 2.1fr, 6.5fr), align: left,
    table.hline(), table.header([*The source reports*], [*Verdict*], [*We find*]), table.hline(stroke: 0.5pt),
{% include "scorecard.jinja" %}
    table.hline(),
  ),
  caption: [What replicates. Numbered tables and figures are the MKL-SGD paper's, and ours have letters.],
) <scorecard>

= Introduction

SGD trusts that each training sample is right, and that its learning rate suits the problem. Two works propose remedies that change a
single line of the algorithm. Shah, Wu and Sanghavi [1], “the paper”, step only on the sample with the lowest loss among $k$, and call that MKL-SGD.
Duchi's slides [2], “the talk”, step to the minimum of a better model of the loss than its tangent, and call that family of methods aProx.

We reimplemented both, and first asked whether their results replicate (@scorecard, @replication). Their evidence leaves further questions open
(@extensions). The paper's tables compare with SGD at one learning rate, and with no other method for wrong labels. Our excerpt of the talk has two slides on
flipped labels for a linear classifier, and no experiment on a network.

We had the paper's text and tables, and an excerpt of the slides' text, but no curves. So we judge the paper's figures by what it says of them. The slides' plots have no stated
conclusion, and we test the one that we infer from their axes and theorems: a wider range of working learning rates. We did not check the two
articles behind the talk [3, 4]. One command rebuilds this article from the records of the runs. Each number links to its seeds in the project's
report, and `robust-sgd show CLAIM` prints them for the claims that are named in small brackets.

= Methods

All methods minimise the mean of the samples' losses $f_i (w)$. At step $t$, SGD draws a sample $i$ and
moves against its gradient $g = nabla f_i (w_t)$, by $w_(t+1) = w_t - alpha_t g$.

*MKL-SGD* draws a set $S_t$ of $k$ samples, and steps on the one that the model already fits best:
$ i_t = argmin_(i in S_t) f_i (w_t), quad w_(t+1) = w_t - alpha_t nabla f_(i_t) (w_t). $
The idea is that an outlier has a high loss, and is rarely picked. For networks, the paper keeps the lowest
losses of each batch, up to a _kept fraction_. We keep 0.6 unless we say otherwise, as its summary table
does.

*aProx* replaces the sample's loss by a model $m_t$, and minimises that near the current point:
$ w_(t+1) = argmin_w { m_t (w) + 1 / (2 alpha_t) norm(w - w_t)^2 }. $
The tangent as the model gives SGD, and the loss itself gives the _proximal_ method. A loss cannot fall
below zero, so the _truncated_ model cuts the tangent off there. Its step is as cheap as SGD's:
$ w_(t+1) = w_t - min(alpha_t, (f_i (w_t)) / norm(g)^2) thin g. $ <truncated>
This is Polyak's step size, capped at $alpha_t$; Loizou and others [13] analyse its stochastic form.

*MNIST* [14] follows the paper: 5,000 training images, two convolutions, batches of 10, and 80 epochs at a
learning rate that starts at 0.05. A share $epsilon$ of the labels is wrong. _Directed_ noise turns a label
into the class after the next, _pair-flip_ noise into the next, and _random_ noise into any other. Test
labels are clean. The _oracle_ is SGD on the right labels alone. Where the paper is silent, we follow its
authors' notebook [15]. The paper does not say which epoch it reports, and we take the last.

*CIFAR-10* [16] is at reduced scale throughout: a ResNet-18 of a quarter of the width for 20 of the 200 epochs, or five convolutions on
10,000 images for all 200. *Convex problems* have 1,000 synthetic samples. For aProx, a trial counts its steps until its loss is within a
target of the optimum, as in code that appears to be from the authors' group [18]. The rate is $alpha_t = alpha_0 t^(-0.6)$, which we recall from [3, 4].

*Statistics.* Methods with one seed share their images, wrong labels and starting weights, so we compare
them seed by seed. Intervals are 95% confidence intervals from Student's $t$. A cell of the paper's tables
_differs_ from ours if the gap exceeds both one point and what seed noise explains. Otherwise it is
_reproduced_, unless that noise exceeds three points. We fixed this rule before any run. A whole table or figure is _mostly_ reproduced if over two thirds
of its cells or settings are, and _not_ reproduced if no more are than differ; we chose these words later.
After exploring, we named eight _primary_ claims, each with one paired $t$ test on fresh
seeds and Holm's correction (@primary). Every other test is _exploratory_: most were
chosen after we had seen the data, and none is corrected for their number.

#figure(
  table(
    columns: (1fr, auto, auto, auto, auto), align: left,
    table.hline(), table.header([*Claim*], [*Effect*], [*95% interval*], [*Corrected _p_*], [*Verdict*]),
    table.hline(stroke: 0.5pt),
{% for id, claim in claims.items() if claim.role == "primary" %}
    [#{{ string(claim.statement) }}; #sources({{ string(id) }})],
{% for case in claim.cases %}
    "{{ case.effect | number(2) }}", "{{ case | interval(2) }}",
    "{{ 'all seeds tie' if case.low == case.high else '< 0.001' if claim.adjusted_p < 0.001 else claim.adjusted_p }}",
{% else %}
    "", "", "",
{% endfor %}
    "{{ claim.word }}",
{% endfor %}
    table.hline(),
  ),
  caption: [The primary claims. Effects are in points of test accuracy, but for least squares in orders of
    magnitude, on a grid of half an order; where all seeds tie, a _p_-value means nothing. The CIFAR-10 claims are at reduced scale,
    on eight seeds, and the others have ten. We spelt out their conditions after the tests.],
) <primary>

= Replication <replication>

== The paper's networks: Tables 1 to 4 and Figure 4

{% call passage() %}
{% set table, more = claim("mkl-table2", "mixed"), claim("mkl-table2-more-seeds", "mixed") %}
*Table 2, for directed noise on MNIST, is {{ verdict("mostly reproduced", "table2") }}* (@agreement, top). Its caption says random noise, but its header and Table 1 say directed, which we follow. On the five seeds that we
planned, {{ table.for }} of its {{ table.all }} cells are reproduced, {{ table.against }} differ, and the
rest are too noisy to tell. We then added fifteen seeds at the highest noise rate, after which
{{ more.for }} are reproduced and {{ more.against }} differ.
{% endcall %}

{% call passage() %}
{% set table, reading = claim("mkl-table3", "fails"), claim("table3-explained", "mixed") %}
{% set gap, gain = case("mkl-table3", "against", "SGD, ε = 0.4"), case("mkl-mnist-random", "for", "ε = 0.4") %}
*Table 3, for random noise, is {{ verdict("not reproduced", "table3") }}* (@agreement, bottom). Of its {{ table.all }} cells,
{{ table.against }} differ, and in each ours is the higher one, for SGD at the highest rate by {{ gap.effect() }} points. MKL-SGD still beats SGD there, by {{ gain.effect() }}.
The paper's noise may have been stronger than printed. If its rates of 0.1 to 0.4 were really 0.1,
0.3, 0.5 and 0.7, with labels redrawn from all ten classes, then {{ reading.for }} cells are reproduced,
and the number that differ falls to {{ reading.against }}. We formed this reading after seeing the table,
so it is a fit and no prediction. Against it, the authors' notebook redraws a label until it is wrong.
{% endcall %}

#plot({{ figure("paper-vs-ours") }}, 100%)[
  The paper's Table 2 (top) is {{ verdict("mostly reproduced", "table2") }}, and its Table 3 (bottom) is {{ verdict("not reproduced", "table3") }}. The top right panel has twenty seeds, and the others five.
] <agreement>

{% call passage() %}
{% set medium, long = case("cifar-medium", "undecided"), case("fresh-cifar", "for", "MKL-SGD, last epoch") %}
{% set small = case("cifar-reduced", "against", "MKL-SGD 0.5, ε = 0.2") %}
{% set mnist, cifar = case("mkl-generalisation", "for", "MNIST, test loss"), case("mkl-generalisation", "undecided", "All of CIFAR-10, test loss") %}
{% set _ = case("mkl-generalisation", "against", "CIFAR-10, test loss"), claim("paper-table1-mnist", "fails") %}
{% set five = case("mkl-generalisation", "undecided", "Five convolutions on CIFAR-10, test loss") %}
*Table 4, for CIFAR-10, is {{ verdict("not tested", "table4") }}*, since its 84 runs need a GPU. With 20% noise, it reports that keeping half gains 6.6 points over SGD, though half of its MKL-SGD cells lie below SGD. Our smaller runs cannot
confirm or refute that. With the narrow ResNet-18 the difference is {{ small.effect() }} points on 5,000 images ({{ small.interval() }}) and {{ medium.effect() }} on all ({{ medium.interval() }}), and with the five
convolutions {{ long.effect() }} ({{ long.interval() }}). *Table 1 and Figure 4 are thus {{ verdict("partly tested", "table1", "mkl-fig4") }}.* Table 1 summarises Tables 2 and 4, though its MNIST column is not the one for the kept fraction that it names.
Figure 4 reports a lower test loss for MKL-SGD than for SGD, on a data set that it does not name. We find that on MNIST ({{ mnist.theirs(2) }} against {{ mnist.ours(2) }}), but not with the narrow ResNet-18
({{ cifar.theirs(2) }} against {{ cifar.ours(2) }} on all images, and significantly higher on 5,000; @curves), and not clearly with the five convolutions ({{ five.theirs(2) }} against {{ five.ours(2) }}).
{% endcall %}

#plot({{ figure("mkl-fig4") }}, 100%)[
  The paper's Figure 4 is {{ verdict("partly tested", "mkl-fig4") }}: MNIST at its scale (top), and CIFAR-10 at a reduced one.
] <curves>

== The paper's regression: Figures 3 and 5 to 7

{% call passage() %}
{% set closer = case("mkl-regression", "for", "noise 1, ε = 0.4") %}
{% set _ = case("mkl-added-outliers", "against", "noise 1, ε = 0.4") %}
{% set slower, robust, median = claim("mkl-slower", "holds with conditions"), claim("mkl-more-robust", "mixed"), claim("mkl-beats-median", "mixed") %}
*Figure 3 is {{ verdict("reproduced", "mkl-fig3") }}.* If 40% of the noisy targets are replaced by standard normal draws,
MKL-SGD with $k = 2$ ends at a mean distance of {{ closer.ours(2) }} from the true weights, and SGD at
{{ closer.theirs(2) }}. If those draws are added to the targets instead, they do not bias SGD, which then ends
closer. The paper does not say which it did. *Figures 5 to 7 are {{ verdict("partly reproduced", "mkl-fig5", "mkl-fig6", "mkl-fig7") }}.* As the paper says, a larger $k$ is slower, in {{ slower.for }} of our {{ slower.all }} settings.
But it is more robust in only {{ robust.for }}, and less so in {{ robust.against }}, with 10% and 40% outliers in 25 dimensions (@paths). The paper's theory foresees the second. MKL-SGD beats stepping on the median loss in {{ median.for }} of {{ median.all }} comparisons, and loses {{ median.against }}.
{% endcall %}

#plot({{ figure("mkl-fig7") }}, 100%)[
  The paper's Figure 7 is {{ verdict("partly reproduced", "mkl-fig7") }}: a larger $k$ is slower, but with 40% outliers it can stick in a bad minimum.
] <paths>

== The talk's experiments

{% call passage() %}
{% set span, strict = case("confirm-step-sizes", "for"), case("aprox-stricter", "undecided", "Least squares, accuracy 0.01") %}
{% set noisy, five = case("aprox-stricter", "undecided", "Least squares, noise of deviation 1"), claim("aprox-step-sizes-tuned", "holds with conditions") %}
{% set _ = case("aprox-step-sizes", "against", "Hinge loss, untuned"), case("aprox-step-sizes", "for", "regression-no-noise") %}
*Its tolerance of learning rates on least squares is {{ verdict("reproduced", "aprox-regression-low-noise", "aprox-regression-no-noise") }}*, without noise and with noise of deviation 0.5 (@steps). With that noise, the truncated step comes within 0.05 of
the optimal loss over at least {{ span.ours(0) }} orders of magnitude, up to the largest rate that we tried, and SGD over {{ span.theirs(0) }}. The proximal method lies between them. The slides give neither the noise nor the target, which we took from [18], and both decide
this result. At large rates the truncated iterate does not converge within our 10,000 steps, but hovers just under that target. For a target of 0.01 its range is {{ strict.ours(0) }} order, like SGD's, and for noise of deviation 1 it is {{ noisy.ours(0) }} too.
{% set _ = case("aprox-step-sizes", "for", "Phase retrieval in 50 dimensions") %}
Our excerpt has five more figures, for poor conditioning, the hinge loss and phase retrieval. As we first set them up, only phase retrieval showed the wider range, and on the hinge
loss only SGD converged. After we had changed settings that the slides leave open, {{ five.for }} show it. For the hinge loss, we removed borderline samples and relaxed the target.
{% endcall %}

#plot({{ figure("aprox-regression-low-noise") }}, 55%)[
  The talk's figure for least squares with low noise is {{ verdict("reproduced", "aprox-regression-low-noise") }}, for this target.
] <steps>

== The theorems

{% call passage() %}
{% set _ = claim("mkl-lemma3", "fails"), claim("mkl-theorem2", "fails") %}
{% set _ = claim("mkl-lemma2", "fails"), claim("mkl-corollary1", "fails") %}
{% set _ = claim("aprox-easy-strongly-convex", "fails") %}
We tested the formal statements of the paper and of our excerpt numerically, on random and on adversarial instances, which can refute a statement but proves none. The
paper's Theorem 2 says that, for few enough outliers and a large enough $k$, MKL-SGD's stationary points near the true weights lie closer to them than SGD's solution. It rests on
Lemma 3, which bounds SGD's error from below. Both fail when outliers cancel, which the paper passes over in saying that SGD “will not converge to” the true weights. Take $n - 2$ clean losses $w^2$
and the outliers $(w - 1)^2$ and $(w + 1)^2$. SGD's solution is the true weight 0. But for every $k >= 2$ and every large $n$, MKL-SGD has a stationary point at
$(2^k - 2) slash n^k$, where each clean loss lies below the outliers'. The bound can be repaired by using the norm of the outliers'
mean gradient in place of their largest gradient. The paper's Lemma 2 (with a majority of outliers) and Corollary 1, and one rate of convergence in the talk, also fail as printed, and hold
in our checks under a further condition. The project's errata list all repairs. A language model derived these
counterexamples, and code checks them. We have not asked the authors.
{% endcall %}

= Beyond the sources <extensions>

== Stronger baselines narrow MKL-SGD's lead

{% call passage() %}
{% set gain = case("confirm-directed", "for") %}
{% set plain = case("fresh-baselines", "for", "SGD, directed 0.4") %}
{% set stopped = case("fresh-baselines", "for", "Early stopping, directed 0.4") %}
{% set last, best = case("control-best-epoch", "for", "last epoch"), case("control-best-epoch", "for", "best epoch") %}
{% set half = case("control-random-half", "for") %}
_Tuned SGD_ has the lowest of three learning rates, which won on held-out noisy labels, over both kinds of noise and with seeds of its own. With 40% directed noise, MKL-SGD reaches {{ gain.ours() }}% on MNIST, SGD
{{ plain.theirs() }}%, tuned SGD {{ gain.theirs() }}%, and SGD that stops early on held-out labels {{ stopped.theirs() }}%. SGD's best epoch on the test set, which bounds what early stopping could give, has
{{ best.theirs() }}% on five other seeds. On those seeds, that cuts MKL-SGD's lead from {{ last.effect() }} to {{ best.effect() }} points ({{ best.interval() }}). The gain does not come from stepping on fewer samples: the
lowest half of each batch beats a random half by {{ half.effect() }} points ({{ half.interval() }}).
{% endcall %}

{% call passage() %}
{% set random, clean = case("confirm-random", "undecided"), case("confirm-clean", "for") %}
{% set same, more = case("fresh-random", "for"), case("control-clean-labels", "for", "MKL-SGD 0.7, clean labels") %}
{% set collapse = case("control-collapse", "for", "torch") %}
With 40% random noise, the one noise level that we tested so, MKL-SGD gains {{ same.effect() }} points over SGD at the same learning rate. But tuned SGD is level with it, at {{ random.ours() }}% against {{ random.theirs() }}%. We had
predicted that tuned SGD would win, and that is inconclusive. On clean labels the discarded samples are the hard ones, so keeping 0.6 costs {{ clean.effect() }} points ({{ clean.interval() }}), and keeping 0.7 costs {{ more.effect() }}.
Keeping half is dangerous there: {{ collapse.effect(0) }} of {{ collapse.seeds() }} runs ended below 20% accuracy.
{% endcall %}

== With BatchNorm, MKL-SGD can lose a class

{% call passage() %}
{% set worst, cure = case("confirm-starvation", "for"), case("confirm-by-label", "for") %}
{% set lost, sgd = case("fresh-lost-class", "for", "MKL-SGD"), case("fresh-lost-class", "for", "SGD") %}
{% set _ = case("fresh-lost-class", "for", "by label"), case("fresh-cifar", "against", "MKL-SGD, best epoch") %}
{% set best = case("fresh-cifar", "undecided", "by label, best epoch") %}
Selecting small losses is known to favour easy classes [7]. The images of a class that has fallen behind are rarely kept, so their losses stay high. We call a class _lost_ if its test accuracy is
below 5%. We trained the five convolutions on CIFAR-10 with 20% directed noise. Keeping half of each batch, MKL-SGD ended with a lost class on {{ lost.effect(0) }} of {{ lost.seeds() }} fresh seeds, and SGD
on {{ sgd.effect(0) }} (@lost). Its worst class averages {{ worst.theirs() }}%, against {{ worst.ours() }}% for SGD. _Ranking by label_ compares each loss only with the latest 64 of the same label, which is a streaming form of selecting within each class [8].
It lost no class, and reaches {{ cure.ours() }}% overall, {{ cure.effect() }} points above MKL-SGD. SGD's best epoch on the test set does as well, with {{ best.theirs() }}%.
{% endcall %}

#plot({{ figure("starvation-curves") }}, 100%)[
  On CIFAR-10, MKL-SGD ends above SGD overall (left), which hides a lost class (middle and right).
] <lost>

{% call passage() %}
{% set lost = case("fresh-one-pass", "for") %}
{% set gap, gain = case("fresh-one-pass-gaps", "undecided", "worst class"), case("fresh-one-pass-gaps", "for", "test accuracy") %}
{% set group, more = case("causes-groupnorm", "against"), case("causes-keep", "against") %}
Both primary claims about these runs depend on the setting. Like the authors' notebook, we select in one forward pass, and
compute the gradient in a second over the kept samples, so BatchNorm's statistics come from those alone. If one pass
over the whole batch serves for both, only {{ lost.effect(0) }} of {{ lost.seeds() }} runs end with a lost class. SGD's lead in the worst class then falls to {{ gap.effect() }} points ({{ gap.interval() }}), and the gain from ranking by label to
{{ gain.effect() }} ({{ gain.interval(2) }}). With GroupNorm, which has no batch statistics, {{ group.effect(0) }} of {{ group.seeds() }} runs lose a class. With BatchNorm and a kept fraction of 0.6, {{ more.effect(0) }} of {{ more.seeds() }} do.
{% set _ = case("class-starvation", "for", "CIFAR-10") %}
But keeping 0.6 is not safe: it lost a class in single runs at 30% and 40% noise, and in every short run of the narrow ResNet-18 on 5,000 images.
When we fixed the claims, we had already seen one run with one pass and one that kept 0.6, and neither had lost a class.
{% endcall %}

== A label filter needs no kept fraction

{% call passage() %}
{% set ablation = case("confirm-clustering", "for") %}
{% set mkl = case("fresh-auto", "for", "MKL-SGD 0.6, directed 0.4") %}
{% set elr = case("fresh-auto", "undecided", "ELR, directed 0.4") %}
{% set idle, others = case("fresh-unclustered", "for", "runs that drop nothing"), case("fresh-unclustered", "for", "the other runs") %}
{% set _ = claim("auto-clean-labels", "holds") %}
The right kept fraction depends on the noise rate, which co-teaching [5] and ITLM [6] must also be told. Our filter, `auto`, needs neither. Like SELF [11], it keeps a moving average of each
training sample's predicted probabilities $p_i$. It then clusters these by their direction, with spherical $k$-means and a centre $mu_c$ for each of the $C$ classes:
$ macron(p)_i <- 0.8 macron(p)_i + 0.2 p_i, quad c_i = op("argmax", limits: #true)_c cos(macron(p)_i - bold(1) slash C, thin mu_c). $
Samples whose cluster $c_i$ is not their label are phased out over eight epochs. If 45% of each digit is labelled as the next, the network predicts “2 or
3” for every 2, so its top class is a coin toss. But it predicts “3 or 4” for every 3, so the two clusters lie far apart. The project's manual gives the filter's safeguards. We developed it on
the data sets that we report, with other seeds, which still favours it.

On MNIST, `auto` costs nothing on clean labels. With 40% directed noise it reaches {{ mkl.ours() }}%, {{ mkl.effect() }} points above MKL-SGD, and not clearly above early-learning regularisation (ELR) [10], with {{ elr.theirs() }}%.
With 45% pair-flip noise, it reaches {{ ablation.ours() }}%, and the same filter without clustering {{ ablation.theirs() }}%. That comparison includes {{ idle.effect(0) }} of {{ idle.seeds() }} runs in which the safeguards let the second filter drop nothing; in the others, the gain is {{ others.effect() }} points.
{% endcall %}

{% call passage() %}
{% set sgd, mkl = case("human-auto", "for", "worst"), case("human-mkl", "against") %}
{% set rival, elr = case("human-rivals", "against", "Co-teaching, worst"), case("human-rivals", "against", "ELR, worst") %}
{% set clean, directed = case("pretrained-mkl", "against", "clean"), case("pretrained-mkl", "against", "heavy directed 0.4") %}
{% set many, best = case("pretrained-mkl", "undecided", "worst"), case("pretrained-rivals", "undecided", "Co-teaching, worst") %}
{% set _ = claim("pretrained-auto", "inconclusive") %}
Against human errors, `auto` is not the best choice. On the noisiest labels of CIFAR-10N [17], with five convolutions, 16 epochs, early stopping, no tuning and three seeds, MKL-SGD reaches {{ mkl.ours() }}%, SGD
{{ sgd.theirs() }}%, `auto` {{ sgd.ours() }}%, ELR {{ elr.theirs() }}% and co-teaching {{ rival.theirs() }}%. On frozen DINOv2 features [20] there is little to gain. SGD reaches
{{ clean.theirs() }}% with clean labels, {{ directed.theirs() }}% with 40% directed noise, and {{ many.theirs() }}% with the noisiest human labels. There, co-teaching has the highest mean, {{ best.theirs() }}%, among tuned methods that include generalised cross-entropy [9] and
confident learning [12], and `auto` does not clearly beat SGD.
{% endcall %}

== Wrong labels weaken the truncated step

{% call passage() %}
{% set network = case("aprox-networks", "for", "truncated to 95%") %}
{% set both, gain = case("confirm-combined", "undecided"), case("clean-truncation", "for") %}
{% set selecting, plain = case("fresh-collapse", "for", "with selection"), case("fresh-collapse", "for", "without selection") %}
{% set clean, clean_selecting = case("clean-collapse", "for", "without selection"), case("clean-collapse", "against", "with selection") %}
In a smaller version of the MNIST experiment in Asi's code [19], the truncated step's range of learning rates is {{ network.effect(0) }} orders wider than SGD's. We then trained for ten epochs at rates from 0.1 to 100. With 30% directed noise, it collapsed to under 20% accuracy at some rate on
{{ plain.effect(0) }} of {{ plain.seeds() }} seeds. With clean labels it did on {{ clean.effect(0) }}, and each seed's worst accuracy averages {{ gain.ours() }}% instead of {{ gain.theirs() }}%. So wrong labels cause most collapses, but not all. A plausible reason is that their losses stay far from zero, so @truncated
keeps taking large steps on them. Selection should remove those samples, and on our first three seeds the two methods together worked at every rate. On fresh seeds they collapsed on {{ selecting.effect(0) }} of {{ selecting.seeds() }} with wrong labels, and on {{ clean_selecting.effect(0) }} with clean ones.
Selection's gain in the worst accuracy is inconclusive ({{ both.interval() }} points).
{% endcall %}

= Discussion

*What was easy.* Each method is a few lines of code. The MKL-SGD authors' notebook settles most details of
the MNIST experiment, and with those its results for directed noise came out without tuning.

*What was hard.* The sources leave out settings that decide the outcome: how outliers are made, which
ResNet-18 was used, and most details of the talk's problems. We mark each setting that we chose after seeing
results. Runs of MKL-SGD at high noise split into groups that end far apart, so five seeds are too few there.
Few seeds misled us too: two of our own predictions were not confirmed on fresh ones.

*What we cannot say.* We do not know whether the paper's CIFAR-10 results replicate, or whether its ResNet-18 loses a class.
Our confirmed findings on networks rest on one small network on MNIST, and one on CIFAR-10. We
tried one pretrained model, whose features separate CIFAR-10's classes very well, and did not fine-tune it.

*What a practitioner should do.* If labels may be wrong, start from pretrained features where good ones exist. Otherwise first lower the learning rate, which
was enough against random errors on MNIST. If classes are confused systematically, prefer ELR or a label filter to
MKL-SGD, since they cost nothing on clean labels. If only selection within a batch is possible, rank the losses by label, and watch the accuracy of each class. The truncated step helps
when the learning rate cannot be tuned, but do not rely on it if labels may be wrong.

#heading(numbering: none)[References]

#set text(size: 8.5pt)
#enum(
  numbering: "[1]",
  [V. Shah, X. Wu and S. Sanghavi. Choosing the sample with lowest loss makes SGD robust. _AISTATS_, 2020.],
  [J. C. Duchi. The importance of better models in stochastic optimization. Slides of a talk.],
  [H. Asi and J. C. Duchi. The importance of better models in stochastic optimization. _PNAS_, 2019.],
  [H. Asi and J. C. Duchi. Stochastic (approximate) proximal point methods: convergence, optimality, and adaptivity. _SIAM Journal on Optimization_, 2019.],
  [B. Han and others. Co-teaching: robust training of deep neural networks with extremely noisy labels. _NeurIPS_, 2018.],
  [Y. Shen and S. Sanghavi. Learning with bad training data via iterative trimmed loss minimization. _ICML_, 2019.],
  [N. Karim, M. N. Rizve, N. Rahnavard, A. Mian and M. Shah. UNICON: combating label noise through uniform selection and contrastive learning. _CVPR_, 2022.],
  [R. Xiao and others. ProMix: combating label noise via maximizing clean sample utility. _IJCAI_, 2023.],
  [Z. Zhang and M. R. Sabuncu. Generalized cross entropy loss for training deep neural networks with noisy labels. _NeurIPS_, 2018.],
  [S. Liu, J. Niles-Weed, N. Razavian and C. Fernandez-Granda. Early-learning regularization prevents memorization of noisy labels. _NeurIPS_, 2020.],
  [D. T. Nguyen and others. SELF: learning to filter noisy labels with self-ensembling. _ICLR_, 2020.],
  [C. Northcutt, L. Jiang and I. Chuang. Confident learning: estimating uncertainty in dataset labels. _JAIR_ 70, 2021.],
  [N. Loizou, S. Vaswani, I. Laradji and S. Lacoste-Julien. Stochastic Polyak step-size for SGD: an adaptive learning rate for fast convergence. _AISTATS_, 2021.],
  [Y. LeCun, C. Cortes and C. Burges. The MNIST database of handwritten digits.],
  link("https://github.com/vatsal2020/mkl"),
  [A. Krizhevsky. Learning multiple layers of features from tiny images. Technical report, 2009.],
  [J. Wei, Z. Zhu, H. Cheng, T. Liu, G. Niu and Y. Liu. Learning with noisy labels revisited: a study using real-world human annotations. _ICLR_, 2022.],
  link("https://github.com/garyxcheng/parallel-aprox"),
  link("https://github.com/HilalAsi/APROX-Robust-Stochastic-Optimization-Algorithms"),
  [M. Oquab and others. DINOv2: learning robust visual features without supervision. arXiv:2304.07193, 2023.],
)
