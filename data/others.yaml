# OTHER PEOPLE'S NUMBERS, NOT OURS, on CIFAR-10N's aggregate and worst labels. They are as listed in
# github.com/Justherozen/ProMix. None of these methods uses a pretrained model.

"Cross-entropy, test accuracy": {aggregate: 87.77, worst: 77.69}
"DivideMix, test accuracy": {aggregate: 95.01, worst: 92.56}
"ProMix, test accuracy": {aggregate: 97.65, worst: 96.34}
"an early ProMix, F1 of finding the wrong labels": {aggregate: 0.899, worst: 0.961}
