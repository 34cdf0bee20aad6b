#ifndef TENSORLINK_TORCH_GENERATOR_H
#define TENSORLINK_TORCH_GENERATOR_H

#include "tensor.h"

/// One reference to a source of random numbers. Threads may share it. Free it with `tl_generator_free`.
typedef struct tl_generator tl_generator;

/// Seeds the default generator of the CPU and of every usable device.
TL_API tl_error *tl_manual_seed(uint64_t seed) TL_NOEXCEPT;

/// A new generator for a device. The caller owns it.
TL_API tl_error *tl_generator_new(tl_device device, uint64_t seed, tl_generator **out) TL_NOEXCEPT;

/// The generator that operators use on a device when they are given none. The caller owns the reference.
TL_API tl_error *tl_generator_default(tl_device device, tl_generator **out) TL_NOEXCEPT;

/// The seed that it last got.
TL_API tl_error *tl_generator_seed(const tl_generator *generator, uint64_t *out) TL_NOEXCEPT;

/// Starts it again from a seed.
TL_API tl_error *tl_generator_set_seed(tl_generator *generator, uint64_t seed) TL_NOEXCEPT;

/// Its whole state, as a CPU tensor of bytes that the caller owns.
TL_API tl_error *tl_generator_state(const tl_generator *generator, tl_tensor **out) TL_NOEXCEPT;

/// Brings back such a state.
TL_API tl_error *tl_generator_set_state(tl_generator *generator, const tl_tensor *state) TL_NOEXCEPT;

/// Gives up this reference to the generator.
TL_API void tl_generator_free(tl_generator *generator) TL_NOEXCEPT;

#endif
