"""A forward pass with GPT-2's shapes and seeded weights: a prompt of 128 tokens, and one token more."""

from dataclasses import dataclass, field

import gpushim
import numpy as np
from race import KERNELS, Array, Race, noise, random, report

WORDS, PLACES, WIDTH, HEADS, LAYERS, PROMPT = 50257, 1024, 768, 12, 12, 128
Weights = tuple[Array, Array]


def linear(outputs: int, depth: int) -> Weights:
    return noise(outputs, depth, scale=0.02), noise(outputs, scale=0.02)


def norm() -> Weights:
    return 1 + noise(WIDTH, scale=0.1), noise(WIDTH, scale=0.1)


@dataclass
class Layer:
    norms: list[Weights] = field(default_factory=lambda: [norm(), norm()])
    triple: Weights = field(default_factory=lambda: linear(3 * WIDTH, WIDTH))
    mix: Weights = field(default_factory=lambda: linear(WIDTH, WIDTH))
    up: Weights = field(default_factory=lambda: linear(4 * WIDTH, WIDTH))
    down: Weights = field(default_factory=lambda: linear(WIDTH, 4 * WIDTH))


words, places = noise(WORDS, WIDTH, scale=0.02), noise(PLACES, WIDTH, scale=0.02)
layers, last_norm = [Layer() for _ in range(LAYERS)], norm()


class WithNumPy:
    def __init__(self) -> None:
        self.past = np.empty((LAYERS, PLACES, 3 * WIDTH), np.float32)

    def embed(self, tokens: Array, first: int) -> Array:
        return np.asarray(words[tokens] + places[first : first + len(tokens)])

    def normalise(self, x: Array, gain: Array, bias: Array) -> Array:
        centred = x - x.mean(1, keepdims=True)
        return np.asarray(centred / np.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5) * gain + bias)

    def project(self, x: Array, w: Array, bias: Array | None) -> Array:
        return np.asarray(x @ w.T if bias is None else x @ w.T + bias)

    def attend(self, past: Array, first: int) -> Array:
        queries, keys, values = past.reshape(len(past), 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = queries[:, first:] @ keys.transpose(0, 2, 1) / 8
        scores += np.triu(np.full(scores.shape[1:], -np.inf, np.float32), first + 1)
        weights = np.exp(scores - scores.max(2, keepdims=True))
        mixed = weights / weights.sum(2, keepdims=True) @ values
        return np.asarray(mixed.transpose(1, 0, 2).reshape(-1, WIDTH))

    def gelu(self, x: Array) -> Array:
        return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))))

    def add(self, x: Array, more: Array) -> None:
        x += more

    def logits(self, tokens: Array, first: int) -> Array:
        x, end = self.embed(tokens, first), first + len(tokens)
        for layer, past in zip(layers, self.past):
            past[first:end] = self.project(self.normalise(x, *layer.norms[0]), *layer.triple)
            self.add(x, self.project(self.attend(past[:end], first), *layer.mix))
            hidden = self.gelu(self.project(self.normalise(x, *layer.norms[1]), *layer.up))
            self.add(x, self.project(hidden, *layer.down))
        return self.project(self.normalise(x[-1:], *last_norm), words, None)


class WithKernels(WithNumPy):
    module = gpushim.compile(KERNELS / "transformer.cu")

    def embed(self, tokens: Array, first: int) -> Array:
        x = np.empty((len(tokens), WIDTH), np.float32)
        self.module.kernel("embed")[len(x), 256](tokens, words, places, x, first, WIDTH)
        return x

    def normalise(self, x: Array, gain: Array, bias: Array) -> Array:
        out = np.empty_like(x)
        self.module.kernel("normalise")[len(x), 32](x, gain, bias, out, WIDTH)
        return out

    def project(self, x: Array, w: Array, bias: Array | None) -> Array:
        out = np.empty((len(x), len(w)), np.float32)
        if len(x) == 1:
            self.module.kernel("project_one")[(len(w) + 3) // 4, 128](x, w, bias, out, *w.shape)
        else:
            self.module.kernel("project")[(len(w) // 64, (len(x) + 63) // 64), (16, 16)](x, w, bias, out, len(x), *w.shape)
        return out

    def attend(self, past: Array, first: int) -> Array:
        out = np.empty((len(past) - first, WIDTH), np.float32)
        self.module.kernel("attend")[(HEADS, len(out)), 32](past, out, first, WIDTH)
        return out

    def gelu(self, x: Array) -> Array:
        self.module.kernel("gelu")[(x.size + 255) // 256, 256](x, x.size)
        return x

    def add(self, x: Array, more: Array) -> None:
        self.module.kernel("add")[(x.size + 255) // 256, 256](x, more, x.size)


text = random.integers(0, WORDS, PROMPT + 1, np.int32)
ours, theirs = WithKernels(), WithNumPy()
report([
    Race("a prompt", lambda: ours.logits(text[:-1], 0), lambda: theirs.logits(text[:-1], 0)),
    Race("a token", lambda: ours.logits(text[-1:], PROMPT), lambda: theirs.logits(text[-1:], PROMPT)),
])
