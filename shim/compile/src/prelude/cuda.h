// Comes before every source that NVRTC compiles.
#pragma once

#define GPUSHIM_CUDA 1

#include <gpushim/prelude/standard.h>
