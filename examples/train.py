"""Trains a small network on a challenge, compares it with the baselines, and writes an upload.

It needs PyTorch and onnxscript beside EPIC Bench. Usage: python examples/train.py --help
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from epic_bench import api

INPUT_LENGTH, OUTPUT_LENGTH, CHANNELS, BATCH_SIZE = 2114, 1000, 32, 8


class Network(nn.Module):
    """Takes one-hot sequences, and gives the log rate of initiation on both strands of their centres."""

    def __init__(self) -> None:
        super().__init__()
        self.motifs = nn.Conv1d(4, CHANNELS, 21)
        self.layers = nn.ModuleList(nn.Conv1d(CHANNELS, CHANNELS, 3, dilation=2**n) for n in range(1, 9))
        self.head = nn.Conv1d(CHANNELS, 2, 75)
        nn.init.constant_(self.head.bias, -4)  # Few bases have reads.

    def forward(self, sequence: Tensor) -> Tensor:
        features = self.motifs(sequence).relu()
        for layer in self.layers:
            # Nothing is padded, so each layer trims its dilation from both ends.
            (trim,) = layer.dilation
            features = features[:, :, trim:-trim] + layer(features).relu()
        return self.head(features)


def batches(windows: api.Windows) -> Iterator[list[Tensor]]:
    for epoch in itertools.count():
        yield from DataLoader(windows.for_epoch(epoch), BATCH_SIZE, shuffle=True)


def train(challenge: Path, steps: int) -> Network:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("challenge", type=Path, help="a challenge with a truth, such as a held-out one")
    parser.add_argument("output", type=Path, help="a folder for the network, the report and the upload")
    parser.add_argument("--upload-for", type=Path, help="the real challenge, if the first is held out")
    parser.add_argument("--steps", type=int, default=2000, help="the number of batches to train on")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(0)
    network, file = train(given.challenge, given.steps), given.output / "network.onnx"
    batch = torch.zeros(BATCH_SIZE, 4, INPUT_LENGTH)
    torch.onnx.export(network, (batch,), file, verbose=False)

    # Choose the rounding on the first half, and compare on the whole test part.
    raw, report = given.output / "raw.npy", given.output / "report"
    api.predict(file, given.challenge, given.output / "scored.txt.gz", raw_output=raw)
    best_map = api.sweep(raw, given.challenge, breakdown=False).recommended
    choices = {"phase": "whole", "baselines": True, "report": report, **best_map}
    print(api.compare({"network": raw}, given.challenge, **choices))

    real = given.upload_for or given.challenge
    upload = given.output / f"{real.resolve().name}.txt.gz"
    api.predict(file, real, upload, **best_map)
    found = api.validate(upload, real)
    verdict = f"{upload} is {'ready' if found else 'not fit'} for upload."
    print(*found.errors, *found.warnings, verdict, sep="\n")


if __name__ == "__main__":
    main()
