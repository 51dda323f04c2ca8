"""An LSTM's weights, widened so that onnxruntime's int8 LSTM rounds a text alike in every batch.

That operator fits one scale to all of a batch's inputs, and another to all of its states at each step. So a text's
neighbours would change its entities. Sentinels, which nothing reads, hold both scales still:

- Two more inputs are always the lowest and the highest value that any input may have.
- Two more units have all their gates open, so at step t their states are tanh(t) and -tanh(t). No unit's cell grows
  by more than 1 a step, so every other state lies between the two.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SENTINELS = 2
# A bias at which the sigmoid and tanh are 1 in fp32.
_SATURATING = 30.0
# ONNX orders the gates as input, output, forget and cell.
_GATES = 4
_CELL_GATE = 3


@dataclass(frozen=True)
class LstmWeights:
    """One direction's weights, as ONNX has them.

    Attributes:
        inputs: `[1, 4 * hidden, input]`.
        recurrent: `[1, 4 * hidden, hidden]`.
        biases: Those of the inputs and then the recurrent ones, `[1, 8 * hidden]`.
    """

    inputs: NDArray[np.float32]
    recurrent: NDArray[np.float32]
    biases: NDArray[np.float32]

    @property
    def hidden_size(self) -> int:
        """The number of units."""
        return int(self.recurrent.shape[2])


def with_sentinels(weights: LstmWeights) -> LstmWeights:
    """The same LSTM, with the sentinels after its own inputs and units."""
    hidden = weights.hidden_size

    def widened(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        by_gate = np.pad(matrix.reshape(_GATES, hidden, -1), ((0, 0), (0, SENTINELS), (0, SENTINELS)))
        return by_gate.reshape(1, _GATES * (hidden + SENTINELS), -1)

    biases = np.pad(weights.biases.reshape(2, _GATES, hidden), ((0, 0), (0, 0), (0, SENTINELS)))
    biases[0, :, hidden:] = _SATURATING
    biases[0, _CELL_GATE, -1] = -_SATURATING
    return LstmWeights(widened(weights.inputs), widened(weights.recurrent), biases.reshape(1, -1))
