"""Trains the demo's classifier, and runs it from digits.c with no Python. It needs `cc`."""

import subprocess
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from train_digits import HELD_OUT, initial_weights, logits, logits_in_numpy, train

import ferrule as fr

digits, rng = load_digits(), np.random.default_rng(0)
images, labels = (digits.images / 16).astype(np.float32), digits.target
held_out, training = np.split(rng.permutation(len(images)), [HELD_OUT])
weights = train(initial_weights(rng), images[training], labels[training], rng)

exporter = fr.Exporter(weights=weights)
exporter.add("classify", logits, fr.Spec((fr.Dim("batch", max=1024), 8, 8), "float32"))
exporter.save("build/digits.ferrule")
fr.to_c("build/digits.ferrule", library := Path("build/digits"))

sources = Path(__file__).with_name("digits.c"), library / "digits.c", *library.glob("*.o")
program = Path("build/classify")
subprocess.run(["cc", "-O2", "-s", f"-I{library}", *sources, "-lm", "-o", program], check=True)

lines = "\n".join(" ".join(map(str, pixels)) for pixels in digits.data[held_out])
found = np.int64(subprocess.check_output([program], input=lines, text=True).split())
if not np.array_equal(found, logits_in_numpy(weights, images[held_out]).argmax(1)):
    raise SystemExit("The C program and NumPy disagree.")
print(f"{program} has {program.stat().st_size:,} bytes, and agrees with NumPy.")
print(f"It reads {np.mean(found == labels[held_out]):.1%} of {HELD_OUT} held-out digits rightly.")
