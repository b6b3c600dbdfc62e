"""The layers of a small neural network, and how they are trained on the log loss."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from nearkin.search.arrays import Ints, Singles
from nearkin.search.kernels.jit import hot_kernel
from nearkin.search.kernels.scalars import larger

_RATE = 0.01
_WEIGHT_DECAY = 0.05
_STEPS_BETWEEN_CHECKS = 25


class Layers:
    """Weights and biases, as views of one vector that an update can treat whole."""

    def __init__(self, widths: Sequence[int]) -> None:
        self.widths = widths
        shapes = [(n_inputs + 1, n_outputs) for n_inputs, n_outputs in pairwise(widths)]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.vector = np.zeros(ends[-1], np.float32)
        matrices = [*map(np.reshape, np.split(self.vector, ends[:-1]), shapes)]
        self.weights = [matrix[:-1] for matrix in matrices]
        self.biases = [matrix[-1] for matrix in matrices]

    def outputs(self, X: Singles, multiply: Callable[..., Singles] = np.matmul) -> list[Singles]:
        """The inputs, each hidden layer's outputs, and last the log odds of the classes."""
        outputs = [X]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            outputs.append(np.maximum(multiply(outputs[-1], weights) + biases, 0))
        return [*outputs, multiply(outputs[-1], self.weights[-1]) + self.biases[-1]]

    def find_gradient(self, X: Singles, y: Ints, gradient: "Layers") -> None:
        """Write the gradient of the mean log loss into `gradient`."""
        *inputs, odds = self.outputs(X)
        errors = np.empty_like(odds)
        _find_errors(odds, y, errors)
        for layer in reversed(range(len(inputs))):
            np.matmul(inputs[layer].T, errors, out=gradient.weights[layer])
            gradient.biases[layer][:] = errors.sum(axis=0)
            if layer:
                errors = (errors @ self.weights[layer].T) * (inputs[layer] > 0)


def descend(
    layers: Layers, batches: Iterator[tuple[Singles, Ints]], sparsity: float
) -> Iterator[Layers]:
    """Take Adam's steps, and now and then yield a running average of the layers.

    Each step also shortens every input's weights by a fixed length, in proportion to `sparsity`,
    so that an input which does not keep earning them drops out.
    """
    gradient, moments = Layers(layers.widths), np.zeros((2, len(layers.vector)), np.float32)
    average = np.zeros_like(layers.vector)
    for step, batch in enumerate(batches, 1):
        layers.find_gradient(*batch, gradient)
        _adam_step(layers.vector, gradient.vector, moments, step)
        _shorten_rows(layers.weights[0], _RATE * sparsity)
        average += max(4 / (step + 3), 0.01) * (layers.vector - average)
        if step % _STEPS_BETWEEN_CHECKS == 0:
            snapshot = Layers(layers.widths)
            snapshot.vector[:] = average
            yield snapshot


# Compiled, since on a small table NumPy would spend longer on its calls than on their sums.


@hot_kernel
def _find_errors(odds: Singles, y: Ints, errors: Singles) -> None:
    """The gradient of the mean log loss with respect to the log odds."""
    for row in range(len(odds)):
        top, total = -np.inf, 0.0
        for value in odds[row]:
            top = larger(top, value)
        for label in range(odds.shape[1]):
            errors[row, label] = math.exp(larger(odds[row, label] - top, -30))
            total += errors[row, label]
        for label in range(odds.shape[1]):
            errors[row, label] = (errors[row, label] / total - (label == y[row])) / len(y)


@hot_kernel
def _adam_step(vector: Singles, gradient: Singles, moments: Singles, step: int) -> None:
    means, squares = moments[0], moments[1]
    rate = _RATE * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
    for at in range(len(vector)):
        slope = gradient[at] + 1e-15  # Or the moments would decay into slow subnormal numbers.
        means[at] += 0.1 * (slope - means[at])
        squares[at] += 0.01 * (slope**2 - squares[at])
        change = rate * means[at] / (np.sqrt(squares[at]) + 1e-8)
        vector[at] = vector[at] * (1 - _RATE * _WEIGHT_DECAY) - change


@hot_kernel(fastmath={"reassoc"})
def _shorten_rows(matrix: Singles, length: float) -> None:
    """Take `length` off each row's root mean square, down to 0."""
    for row in range(len(matrix)):
        weights, total = matrix[row], 1e-18
        for at in range(len(weights)):
            total += weights[at] ** 2
        factor = larger(0.0, 1 - length / math.sqrt(total / len(weights)))
        for at in range(len(weights)):
            weights[at] *= factor
