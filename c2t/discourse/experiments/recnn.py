"""RSTRecNN: a recursive neural network that composes unit embeddings along the discourse tree."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from c2t.discourse.trees.tree import LABELS, Node, compute_heights

HIDDEN_SIZE = 64


class ParsedDocument(NamedTuple):
    units: Tensor  # [units, input_size]: one embedding per unit
    nodes: tuple[Node, ...]


class RSTRecNN(nn.Module):
    """A binary Tree-LSTM whose cell inputs are the nucleus, the satellite and their relation."""

    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.leaf = nn.Sequential(nn.Dropout(0.5), nn.Linear(input_size, HIDDEN_SIZE))
        self.relation = nn.Embedding(len(LABELS), 16)
        self.gates = nn.Linear(2 * HIDDEN_SIZE + 16, 5 * HIDDEN_SIZE)
        self.classifier = nn.Linear(HIDDEN_SIZE, 1)

    def forward(self, texts: Sequence[ParsedDocument]) -> Tensor:
        """Return each text's logit for the class "generated". Nodes are batched by height."""
        row_by_span: dict[tuple[int, tuple[int, int]], int] = {}
        levels: dict[int, list[tuple[int, Node]]] = defaultdict(list)
        for text_index, (units, nodes) in enumerate(texts):
            row_by_span |= {
                (text_index, (unit, unit + 1)): len(row_by_span) + unit
                for unit in range(len(units))
            }
            height_by_span = compute_heights(nodes)
            for node in nodes:
                levels[height_by_span[node.span]].append((text_index, node))

        cell_state = self.leaf(torch.cat([text.units for text in texts]))
        hidden_state = cell_state.tanh()
        for _, level in sorted(levels.items()):
            inputs = []
            for text_index, node in level:
                child_rows = [
                    row_by_span[text_index, node.left],
                    row_by_span[text_index, node.right],
                ]
                inputs.append(
                    [
                        *child_rows[:: -1 if node.label.nuclearity == "SN" else 1],
                        LABELS.index(node.label),
                    ]
                )
                row_by_span[text_index, node.span] = len(row_by_span)
            nucleus, satellite, label = torch.tensor(inputs).T
            gates = self.gates(
                torch.cat([hidden_state[nucleus], hidden_state[satellite], self.relation(label)], 1)
            )
            nucleus_forget_gate, satellite_forget_gate, input_gate, output_gate, candidate = (
                gates.chunk(5, dim=1)
            )
            new_cell_state = (
                (nucleus_forget_gate + 1).sigmoid() * cell_state[nucleus]
                + (satellite_forget_gate + 1).sigmoid() * cell_state[satellite]
                + input_gate.sigmoid() * candidate.tanh()
            )
            cell_state = torch.cat([cell_state, new_cell_state])
            hidden_state = torch.cat([hidden_state, output_gate.sigmoid() * new_cell_state.tanh()])
        roots = [
            row_by_span[text_index, (0, len(units))] for text_index, (units, _) in enumerate(texts)
        ]
        logits: Tensor = self.classifier(hidden_state[roots])[:, 0]
        return logits
