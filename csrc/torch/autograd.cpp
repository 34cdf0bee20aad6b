#include "autograd/function.cpp"
#include "autograd/gradient.cpp"
