"""Trains a small network on a challenge, compares it with the baselines, and writes an upload.

It needs PyTorch and onnxscript beside EPIC Bench. Usage: python examples/train.py --help
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from epic_bench import api

INPUT_LENGTH = 2114
OUTPUT_LENGTH = 1000
CHANNELS = 32
BATCH_SIZE = 8


class Network(nn.Module):
    """Takes one-hot sequences, and gives the log rate of initiation on both strands of their centres."""

    def __init__(self) -> None:
        super().__init__()
        self.motifs = nn.Conv1d(4, CHANNELS, 21)
        self.layers = nn.ModuleList(nn.Conv1d(CHANNELS, CHANNELS, 3, dilation=2**n) for n in range(1, 9))
        self.head = nn.Conv1d(CHANNELS, 2, 75)
        nn.init.constant_(self.head.bias, -4)  # Few bases have reads.

    def forward(self, sequence: Tensor) -> Tensor:
        """Takes (batch, 4, INPUT_LENGTH), and returns (batch, 2, OUTPUT_LENGTH)."""
        features = self.motifs(sequence).relu()
        for layer in self.layers:
            # Nothing is padded, so each layer trims its dilation from both ends.
            (trim,) = layer.dilation
            features = features[:, :, trim:-trim] + layer(features).relu()
        return self.head(features)


def batches(windows: api.Windows) -> Iterator[list[Tensor]]:
    """Yields shuffled batches of sequences, counts and scored bases, epoch after epoch without end."""
    for epoch in itertools.count():
        yield from DataLoader(windows.for_epoch(epoch), BATCH_SIZE, shuffle=True)


def train(challenge: Path, steps: int) -> Network:
    """Returns a network trained on so many batches, and prints its score twice on the way."""
    windows = api.Windows(
        challenge, "train", INPUT_LENGTH, OUTPUT_LENGTH, jitter=500, reverse_complement=True, favour_reads=0.5
    )
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.003, total_steps=steps)
    scorer = api.Scorer(challenge)
    model = api.Model(network, INPUT_LENGTH, OUTPUT_LENGTH, batch_size=BATCH_SIZE)

    for step, (sequence, counts, scored) in enumerate(itertools.islice(batches(windows), steps), 1):
        # The logarithm keeps a few huge counts from drowning out the rest.
        losses = nn.functional.poisson_nll_loss(network(sequence), torch.log2(1 + counts), reduction="none")
        loss = (losses * scored[:, None]).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step in (steps // 3, 2 * steps // 3):
            print(f"Step {step}: prauc {scorer.score(model)['prauc']:.4f} on the first half", flush=True)
    return network.eval()


def best_map_and_report(network_file: Path, challenge: Path, output: Path) -> dict[str, Any]:
    """Returns the best map to five decimals, and prints how the network compares with the baselines."""
    raw_scores = output / "raw.npy"
    api.predict(network_file, challenge, output / "scored.txt.gz", raw_output=raw_scores)
    # The map is chosen on the first half, and the comparison is on the whole test part.
    best_map = api.sweep(raw_scores, challenge, breakdown=False).recommended
    comparison = api.compare(
        {"network": raw_scores},
        challenge,
        phase="whole",
        baselines=True,
        report=output / "report",
        **best_map,
    )
    print(comparison)
    return best_map


def write_upload(network_file: Path, challenge: Path, output: Path, best_map: dict[str, Any]) -> None:
    """Writes the network's submission for a challenge, and prints whether EPIC's upload would take it."""
    upload = output / f"{challenge.resolve().name}.txt.gz"
    api.predict(network_file, challenge, upload, **best_map)
    validation = api.validate(upload, challenge)
    for message in (*validation.errors, *validation.warnings):
        print(message)
    print(f"{upload} is {'ready' if validation else 'not fit'} for upload.")


def main() -> None:
    """Trains the network, saves it as ONNX, and writes its report and its upload."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("challenge", type=Path, help="a challenge with a truth, such as a held-out one")
    parser.add_argument("output", type=Path, help="a folder for the network, the report and the upload")
    parser.add_argument("--upload-for", type=Path, help="the real challenge, if the first is held out")
    parser.add_argument("--steps", type=int, default=2000, help="the number of batches to train on")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(0)
    network = train(given.challenge, given.steps)
    network_file = given.output / "network.onnx"
    example_batch = torch.zeros(BATCH_SIZE, 4, INPUT_LENGTH)
    torch.onnx.export(network, (example_batch,), network_file, verbose=False)

    best_map = best_map_and_report(network_file, given.challenge, given.output)
    write_upload(network_file, given.upload_for or given.challenge, given.output, best_map)


if __name__ == "__main__":
    main()
