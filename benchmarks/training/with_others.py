"""Our kernel, and the peers that need no tuning beyond batching. Each `run` returns a checksum."""

import warnings

import numpy as np
from workloads import in_bag, shares, stacked


def ours(work):
    from nnlv_ref.fast.trainer import train
    from nnlv_ref.support.cores import in_threads

    def one(batch):
        trained = train(batch.start, batch.sizes, work.t, work.target, batch.rates, work.epochs, batch.counts)
        biases = trained.parameters[:, -1, ::-1][:, :: batch.sizes[-2] + 1][:, : batch.sizes[-1]]
        return np.abs(biases).sum()

    return lambda: sum(in_threads(one, work.batches))


def whole_search(work):
    """All of search_architectures, on a series whose training part is the workload's size."""
    from nnlv_ref import search_architectures

    rows = round(len(work.t) / 0.7)
    u = shares(rows, work.target.shape[1])
    return lambda: len(search_architectures(np.arange(rows), u).candidates)


def _padded(work):
    widest = max(width for batch in work.batches for width in batch.sizes[1:-1])
    layers, counts, rates = stacked(work.networks(lambda _: widest))
    return layers, rates.mean(), *in_bag(work, counts)


def _loss(xp, layers, t, target, counts):
    a = t[..., None]
    for depth, (W, b) in enumerate(layers):
        a = (xp.tanh(a) if depth else a) @ xp.swapaxes(W, -1, -2) + b[:, None]
    return (counts[..., None] * (a - target) ** 2).sum() / 2


def pytorch(work, epochs):
    """Batched matrix products and fused Adam."""
    import torch

    start, rate, *data = _padded(work)
    data = [torch.tensor(part) for part in data]

    def run():
        layers = [[torch.tensor(part, requires_grad=True) for part in layer] for layer in start]
        adam = torch.optim.Adam([part for layer in layers for part in layer], rate, fused=True)
        for _ in range(epochs):
            adam.zero_grad()
            _loss(torch, layers, *data).backward()
            adam.step()

    return run


def autograd(work, epochs):
    """Batched, with its own Adam."""
    import autograd.numpy as anp
    from autograd import grad
    from autograd.misc.optimizers import adam

    layers, rate, *data = _padded(work)
    return lambda: adam(grad(lambda now, _: _loss(anp, now, *data)), layers, None, epochs, rate)


def scikit_learn(work, epochs):
    """It cannot batch networks, so they are shared between two processes."""
    from joblib import Parallel, delayed
    from sklearn.neural_network import MLPRegressor

    def fit(hidden, counts, rate):
        settings = {"alpha": 0, "shuffle": False, "max_iter": epochs, "n_iter_no_change": epochs}
        kept = counts > 0
        model = MLPRegressor(
            hidden_layer_sizes=hidden, activation="tanh", learning_rate_init=rate, **settings
        )
        with warnings.catch_warnings(action="ignore"):
            model.fit(work.t[kept, None], work.target[kept], sample_weight=counts[kept])

    jobs = [delayed(fit)(b.sizes[1:-1], *net) for b in work.batches for net in zip(b.counts, b.rates)]
    return lambda: Parallel(min(2, len(jobs)))(jobs)
