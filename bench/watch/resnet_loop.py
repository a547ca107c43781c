#!/usr/bin/env python3
"""For each line of input, runs ResNet-50 at batch 1 on a GPU ten times, and prints the seconds for one.

At that size the GPU waits for the host, so the time shows what each launch costs.
"""

import sys
import time

import torch
from torch import nn

# For each stage: the width of its blocks, their number, and the stride of the first.
STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))
EXPANSION = 4
INFERENCES = 10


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


def main() -> None:
    network = resnet50().eval().cuda()
    image = torch.randn(1, 3, 224, 224, device="cuda")
    with torch.inference_mode():
        for _line in sys.stdin:
            start = time.perf_counter()
            for _ in range(INFERENCES):
                network(image)
            torch.cuda.synchronize()
            print((time.perf_counter() - start) / INFERENCES, flush=True)


if __name__ == "__main__":
    main()
