"""Writes to a folder a Keras model with two inputs, those inputs, and the output that Python computes."""

import sys

import keras
import numpy

folder = sys.argv[1]
keras.utils.set_random_seed(0)
image, extra = keras.Input((8, 8, 3), name="image"), keras.Input((4,), name="extra")
features = keras.layers.GlobalAveragePooling2D()(keras.layers.Conv2D(4, 3, activation="relu")(image))
model = keras.Model({"image": image, "extra": extra}, keras.layers.Dense(5, activation="softmax")(features + extra))
random = numpy.random.default_rng(0)
inputs = {"image": random.normal(size=(2, 8, 8, 3)), "extra": random.normal(size=(2, 4))}
inputs = {name: array.astype(numpy.float32) for name, array in inputs.items()}
for name, array in inputs.items():
    numpy.save(f"{folder}/{name}.npy", array)
numpy.save(f"{folder}/expected.npy", model(inputs).numpy())
model.export(f"{folder}/model")
