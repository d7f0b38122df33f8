#include "fuzz/kernel_shapes.hpp"

#include <gtest/gtest.h>

#include "lab/provenance.hpp"

namespace lockstep {
namespace {

std::string code_hash(fuzz::Shape shape, std::uint32_t instructions) {
  const Words code = fuzz::shaped_kernel(shape, instructions).shader.code;
  return lab::sha256_hex({reinterpret_cast<const std::uint8_t*>(code.data()), 4 * code.size()}).substr(0, 8);
}

TEST(KernelShapes, AreTheBytesThatOtherRecompilersWereTimedOn) {
  using enum fuzz::Shape;
  EXPECT_EQ(code_hash(Straight, 100), "335c7731");
  EXPECT_EQ(code_hash(Straight, 1'000), "7b5bc402");
  EXPECT_EQ(code_hash(Straight, 10'000), "79d38585");
  EXPECT_EQ(code_hash(Straight, 50'000), "df61efb2");
  EXPECT_EQ(code_hash(Branchy, 100), "17710af4");
  EXPECT_EQ(code_hash(Branchy, 1'000), "632d216c");
  EXPECT_EQ(code_hash(Branchy, 10'000), "65960617");
  EXPECT_EQ(code_hash(Branchy, 50'000), "063804d0");
}

}  // namespace
}  // namespace lockstep
