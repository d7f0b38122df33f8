#include "recompiler/rdna/kernel_metadata.hpp"

#include <elf.h>
#include <gmock/gmock.h>

#include "recompiler/support/bytes.hpp"

namespace lockstep::rdna {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

// In octal, since a hex escape would swallow the letters after it.
constexpr std::string_view metadata =
    "\202\245other\224\300\313eightbyt\201\241k\220\321xx"
    "\256amdhsa.kernels\222"
    "\202\247.symbol\244a.kd\245.args\221\202\247.offset\000\245.size\001"
    "\202\245.args\334\000\003"
    "\203\247.offset\000\245.size\315\001\000\253.value_kind\250by_value"
    "\204\247.offset\315\001\000\256.pointee_align\020\245.size\004\253.value_kind\331\026dynamic_shared_pointer"
    "\203\247.offset\315\001\010\245.size\010\253.value_kind\253hidden_none"
    "\247.symbol\244b.kd"sv;

Result<std::vector<KernelArgument>> arguments_in(std::string_view pack, std::string_view descriptor) {
  Bytes note = to_bytes(Words{7, static_cast<std::uint32_t>(pack.size()), 32, 0x47444d41, 0x5550});
  note.insert(note.end(), pack.begin(), pack.end());
  return read_kernel_arguments({.sections = {{.type = SHT_NOTE, .bytes = note}}}, descriptor);
}

TEST(KernelMetadata, ListsTheDeclaredArgumentsOfTheNamedKernel) {
  EXPECT_THAT(*arguments_in(metadata, "a.kd"), ElementsAre(KernelArgument{0, 1}));
  EXPECT_THAT(*arguments_in(metadata, "b.kd"), ElementsAre(KernelArgument{0, 256}, KernelArgument{256, 4, 16}));
  EXPECT_THAT(*arguments_in(metadata, "c.kd"), ElementsAre());
}

TEST(KernelMetadata, RefusesEveryTruncationAndCountsThatLie) {
  for (std::size_t size = 0; size < metadata.size(); ++size) {
    EXPECT_FALSE(arguments_in(metadata.substr(0, size), "a.kd")) << size;
  }
  EXPECT_FALSE(arguments_in("\201\241k\337\377\377\377\377", "a.kd"));
  EXPECT_FALSE(arguments_in("\201\241k" + std::string(100'000, '\221'), "a.kd"));
}

}  // namespace
}  // namespace lockstep::rdna
