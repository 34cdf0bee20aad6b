"""Prints the largest difference between two .npy files, which must have one shape and dtype."""

import sys

import numpy

first, second = (numpy.load(path) for path in sys.argv[1:])
if (first.shape, first.dtype) != (second.shape, second.dtype):
    sys.exit(f"{first.dtype}{first.shape} is not {second.dtype}{second.shape}")
print(numpy.abs(first - second).max())
