"""JoCoR (Wei and others, 2020): two networks step on the samples that both fit and agree on."""

from robust_sgd.networks import Method, keep_lowest


class JoCoR(Method):
    network_count = 2
    told = "the noise rate"

    def __init__(self, task, agreement=0.5):
        super().__init__(task)
        self.agreement = agreement

    def objective(self, networks, batch):
        first, second = (network(batch.inputs).log_softmax(1) for network in networks)
        fit = self.loss(first, batch) + self.loss(second, batch)
        symmetric_kl = ((first.exp() - second.exp()) * (first - second)).sum(1)
        losses = (1 - self.agreement) * fit + self.agreement * symmetric_kl
        keep = 1 - self.task.noise_rate * min(batch.epoch / 10, 1)
        return losses[keep_lowest(losses.detach(), keep)].mean()
