"""Makes an image and its blur, or compares a result with that blur, in this folder."""

import argparse

import numpy as np


def make(width: int, height: int) -> None:
    image = np.random.default_rng(1).integers(0, 256, (height, width), dtype=np.uint8)
    padded = np.pad(image.astype(np.float64), ((0, 0), (1, 1)), mode="edge")
    blurred = (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 3
    np.save("image.npy", image)
    np.save("expected.npy", blurred.astype(np.float32))


def compare(width: int, height: int) -> None:
    result = np.load("result.npy").reshape(height, width)
    np.testing.assert_allclose(result, np.load("expected.npy"), rtol=1e-6, strict=True)
    print(f"{result.size} pixels agree")


def main() -> None:
    actions = {"make": make, "compare": compare}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("width", type=int)
    parser.add_argument("height", type=int)
    arguments = parser.parse_args()
    actions[arguments.action](arguments.width, arguments.height)


if __name__ == "__main__":
    main()
