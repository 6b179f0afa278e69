"""Trains one layer with built-in and custom STDP rules: python stdp_rules.py DATA"""

import sys

import numpy as np

import spikemotion as sm

spikes = []
for source in sm.read_dataset(sys.argv[1]).clips:
    motion = sm.front_end(sm.read_video(source, size=80), "frame-subtraction")
    spikes.append(sm.latency_code(sm.on_off(motion, cutoff=2)))

rules = {name: name for name in ("biological", "multiplicative", "additive")}
# dt is the output time minus the input time, and w is the weight.
rules["soft-bounded"] = lambda dt, w: np.where(dt >= 0, 1 - w, -w)

for name, rule in rules.items():
    layer = sm.SpikingLayer(channels=2, filters=16, kernel=(2, 5, 5), inhibition=True)
    patches = layer.draw_patches(spikes, 5000, patch_choice="activity")
    layer.train(patches, epochs=20, stdp=rule, threshold_rate=0.3, count_silence=True)
    settled = np.mean((layer.weights < 0.1) | (layer.weights > 0.9))
    firing = np.isfinite(layer.fire(spikes[0])).mean()
    print(f"{name}: {settled:.0%} of the weights are near 0 or 1, {firing:.2%} of the neurons fire")
