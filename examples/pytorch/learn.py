"""Fits a network to exported samples, and saves it in both of the forms that gridrace plays.

python learn.py EXPORT_DIR [EPOCHS]
"""

import sys
from pathlib import Path

import numpy as np
import torch
from network import Network
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy, mse_loss

BATCH = 256


def learn(network: Network, files: list[Path], epochs: int) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-4)
    for file in files * epochs:
        samples = np.load(file)
        features, policy, value = (torch.from_numpy(samples[key]) for key in ("features", "policy", "value"))
        # Plane 0 has the empty points, and plane 2 those of them that are illegal.
        can_pass = torch.full((len(value), 1), bool(policy[:, -1].any()))
        is_legal = torch.cat([(features[:, 0] > features[:, 2]).flatten(1), can_pass], 1)
        for batch in torch.randperm(len(value)).split(BATCH):
            logits, guess = network(features[batch])
            loss = cross_entropy(logits.masked_fill(~is_legal[batch], -1e4), policy[batch])
            loss = loss + mse_loss(guess, value[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            network.clamp()
        print(f"{file.name}: loss {loss.item():.3f}")


def main(folder: Path, epochs: int) -> None:
    network = Network.load(str(folder / "model.safetensors"))
    learn(network, sorted(folder.glob("samples*.npz")), epochs)
    save_file(network.state_dict(), "net.safetensors")

    # Any other module with this input and these outputs would do for ONNX.
    rows, columns = network.about[1:3].int().tolist()
    torch.onnx.export(
        network.eval(),
        (torch.zeros(2, network.first.in_channels, rows, columns),),
        "net.onnx",
        input_names=["features"],
        output_names=["policy", "value"],
        dynamic_shapes=[{0: "N"}],
        external_data=False,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
