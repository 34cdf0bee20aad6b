// Defines a function whose source file the slice leaves out. A program that calls it gets an exception with its name.

#pragma once

#include <stdexcept>

#define ABSENT(symbol)                                                                                                 \
  extern "C" void symbol() { throw std::logic_error("the slice of PyTorch does not have " #symbol); }
