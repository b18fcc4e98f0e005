// The runtime API's types.
#pragma once
// Programs test for this, to learn whether the types are there.
#define __DRIVER_TYPES_H__
#include <gpushim/runtime/device_types.h>
#include <gpushim/runtime/errors.h>
#include <gpushim/runtime/memory_types.h>
#include <gpushim/runtime/node_types.h>
#include <gpushim/runtime/work_types.h>
