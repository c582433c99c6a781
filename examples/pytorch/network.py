"""gridrace's own network in PyTorch. Its state dict is that of a model.safetensors."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

# gridrace runs activations as bytes, in 32nds.
CEILING = 127 / 32
# It keeps the first layer's sums in 16 bits, in 512ths, so they wrap at ±64.
WRAP = 128


class Network(nn.Module):
    """Takes features [N, planes, rows, columns]. Gives the logits of the points and a pass, and the value."""

    def __init__(self, planes: int, layers: int, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(planes, channels, 5, padding=2, bias=False)
        self.layers = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(layers))
        self.hidden = nn.Linear(2 * channels, channels)
        self.policy = nn.Conv2d(channels, 1, 1, bias=False)
        self.ownership = nn.Conv2d(channels, 1, 1, bias=False)
        self.value = nn.Linear(channels, 1, bias=False)
        self.passing = nn.Linear(channels, 1, bias=False)
        # The format, the rows, the columns, the komi, and 1 if the board is hollow.
        self.register_buffer("about", torch.zeros(5))

    @classmethod
    def load(cls, path: str) -> "Network":
        tensors = load_file(path)
        channels, planes = tensors["first.weight"].shape[:2]
        network = cls(planes, sum(name.startswith("layers.") for name in tensors) // 2, channels)
        network.load_state_dict(tensors)
        return network

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        x = self.first(features)
        x = x - WRAP * torch.floor(x / WRAP + 0.5)
        for layer in self.layers:
            x = x + layer(x.clamp(0.0, CEILING))
        x = x.clamp(0.0, CEILING)
        hidden = self.hidden(torch.cat([4 * x.mean((2, 3)), x.amax((2, 3))], 1)).relu()
        policy = torch.cat([self.policy(x).flatten(1), self.passing(hidden)], 1)
        return policy, torch.tanh(self.value(hidden).squeeze(1) / 2)

    def clamp(self) -> None:
        """Holds the weights to what gridrace can run."""
        for name, weights in self.named_parameters():
            most = 127 / 128 if name.startswith("layers.") and name.endswith(".weight") else 7.99
            weights.data.clamp_(-most, most)
