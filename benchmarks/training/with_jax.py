"""JAX with jit, vmap, scan and optax, on both cores, given every saving that it can use."""

import os
from collections import defaultdict
from functools import partial

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"  # a thread a chunk beats threads within one

import jax
import jax.numpy as jnp
import numpy as np
import optax
from workloads import in_bag, stacked

from nnlv_ref.support.cores import in_threads

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def loss(layers, t, target, counts, form):
    a = t[None]
    for depth, (W, b) in enumerate(layers):
        a = jnp.tanh(a) if depth else a
        a = (W @ a if form == "matmul" else (W[:, :, None] * a).sum(axis=1)) + b[:, None]
    return (counts * (a - target.T) ** 2).sum() / 2


@partial(jax.jit, static_argnums=(0, 1))
def train(form, epochs, *batch):
    def one(layers, rate, *data):
        adam = optax.adam(rate)

        def step(state, _):
            updates, moments = adam.update(jax.grad(loss)(state[0], *data, form), state[1])
            return (optax.apply_updates(state[0], updates), moments), None

        def leg(state, _):
            state, _ = jax.lax.scan(step, state, length=epochs[0])
            return state, state[0]

        return jax.lax.scan(leg, (layers, adam.init(layers)), length=epochs[-1] // epochs[0])[1]

    return jax.vmap(one)(*batch)


def prepare(work, chunk, form="matmul", pad_to=1):
    """Widths are padded to a multiple of `pad_to`, as each shape is compiled. A chunk has like samples."""
    groups = defaultdict(list)
    chunks = []
    for net in work.networks(lambda width: -(-width // pad_to) * pad_to):
        groups[tuple(len(b) for _, b in net[0])].append(net)
    for group in groups.values():
        group.sort(key=lambda net: np.count_nonzero(net[1]))
        for first in range(0, len(group), chunk):
            layers, counts, rates = stacked(group[first : first + chunk])
            chunks.append(jax.device_put((layers, rates, *in_bag(work, counts))))

    def run():
        done = in_threads(lambda batch: jax.block_until_ready(train(form, work.epochs, *batch)), chunks)
        return sum(float(np.abs(np.asarray(layers[-1][1])[:, -1]).sum()) for layers in done)

    return run
