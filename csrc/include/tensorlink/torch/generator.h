#ifndef TENSORLINK_TORCH_GENERATOR_H
#define TENSORLINK_TORCH_GENERATOR_H

#include "tensor.h"

/// One reference to a random number generator. Threads may share it. Free it with `tl_generator_free`.
typedef struct tl_generator tl_generator;

/// Seeds the default generator of the CPU and of every usable device.
TL_API tl_error *tl_manual_seed(uint64_t seed) TL_NOEXCEPT;

/// Creates a generator for a device, with the given seed. The caller owns it.
TL_API tl_error *tl_generator_new(tl_device device, uint64_t seed, tl_generator **out) TL_NOEXCEPT;

/// Returns the generator that operators use on a device when they are given none. The caller owns the reference.
TL_API tl_error *tl_generator_default(tl_device device, tl_generator **out) TL_NOEXCEPT;

/// Returns the seed that the generator was last given.
TL_API tl_error *tl_generator_seed(const tl_generator *generator, uint64_t *out) TL_NOEXCEPT;

/// Restarts the generator from a seed.
TL_API tl_error *tl_generator_set_seed(tl_generator *generator, uint64_t seed) TL_NOEXCEPT;

/// Returns the generator's whole state, as a CPU tensor of bytes that the caller owns.
TL_API tl_error *tl_generator_state(const tl_generator *generator, tl_tensor **out) TL_NOEXCEPT;

/// Restores the generator to a state that `tl_generator_state` returned.
TL_API tl_error *tl_generator_set_state(tl_generator *generator, const tl_tensor *state) TL_NOEXCEPT;

/// Releases this reference to the generator.
TL_API void tl_generator_free(tl_generator *generator) TL_NOEXCEPT;

#endif
