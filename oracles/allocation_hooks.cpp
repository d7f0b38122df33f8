// The one place where the lab's programs get their operator new.
#include "lockstep/allocation_hooks.hpp"
