#!/usr/bin/env python3
"""Prints how many ResNet-50 inferences PyTorch does in a second, at batch 1 on a GPU.

At that size the GPU waits for the host, so the rate shows what each launch costs. Run this alone and under
`streamjam watch`, and compare.
"""

import argparse
import statistics
import sys
import time

import torch
from torch import nn

# For each stage: the width of its blocks, their number, and the stride of the first.
STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))
EXPANSION = 4


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        outputs = width * EXPANSION
        self.body = nn.Sequential(
            convolution(inputs, width, 1),
            nn.ReLU(inplace=True),
            convolution(width, width, 3, stride),
            nn.ReLU(inplace=True),
            convolution(width, outputs, 1),
        )
        self.shortcut = nn.Identity() if inputs == outputs else convolution(inputs, outputs, 1, stride)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.relu_(self.body(features) + self.shortcut(features))


def resnet50() -> nn.Module:
    channels = 64
    layers = [convolution(3, channels, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, padding=1)]
    for width, blocks, stride in STAGES:
        for block in range(blocks):
            layers.append(Bottleneck(channels, width, stride if block == 0 else 1))
            channels = width * EXPANSION
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000))


def measure_rate(network: nn.Module, image: torch.Tensor, iterations: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(iterations):
        network(image)
    torch.cuda.synchronize()
    return iterations / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=9, help="how many blocks are timed (default: 9)")
    parser.add_argument("--iterations", type=int, default=200, help="inferences in a block (default: 200)")
    options = parser.parse_args()
    if min(options.blocks, options.iterations) < 1:
        parser.error("--blocks and --iterations must be at least 1")
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")

    network = resnet50().eval().cuda()
    image = torch.randn(1, 3, 224, 224, device="cuda")
    with torch.inference_mode():
        # The first block loads the kernels and fills the allocator's cache.
        measure_rate(network, image, options.iterations)
        rates = [measure_rate(network, image, options.iterations) for _ in range(options.blocks)]
    print(
        f"{statistics.median(rates):.1f} iterations/s (median of {len(rates)} blocks, "
        f"from {min(rates):.1f} to {max(rates):.1f}, on {torch.cuda.get_device_name()})"
    )


if __name__ == "__main__":
    main()
