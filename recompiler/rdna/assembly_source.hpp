#pragma once

#include <optional>
#include <string>
#include <string_view>

// What is done to assembly text before LLVM sees it.
namespace lockstep::rdna {

// LLVM takes mnemonics in any case, but registers and modifiers only in lower case, and `#` for a comment only at the
// start of a line. This mends both and blanks all comments. Names that the text defines are left alone, and every
// letter keeps its place.
std::string in_llvm_spelling(std::string_view text);

// The first line whose literal counts (.rept, .fill, .space and kin) take the code past the limit, which LLVM would
// notice only when its time or memory ran out. The text is that of in_llvm_spelling().
std::optional<int> line_past_code_limit(std::string_view text);

}  // namespace lockstep::rdna
