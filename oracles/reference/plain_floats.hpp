#pragma once

#include "recompiler/translate/float/forms.hpp"

namespace lockstep::reference {

// Float lowerings that use no host float, and have one select for each rule about NaNs, infinities and zeros.
const translate::floats::Forms& plain_floats();

}  // namespace lockstep::reference
