#include <gmock/gmock.h>

#include "oracles/case/any_case.hpp"

namespace lockstep {
namespace {

using checks::Edit;
using checks::null_value;

// The values start on line 5.
std::string graph_text(std::string_view values, std::string_view steps) {
  return fmt::format("format = 1\nkind = \"ir-graph\"\n[graph]\nvalues = '''\n{}\n'''\nsteps = '''\n{}\n'''\n", values,
                     steps);
}

TEST(IrGraphCase, ReadsWhatIsWrittenByHandAndByTheLab) {
  const std::string text = graph_text("%1 = identity %1\n\n %0 = phi\t%1 null  # a comment",
                                      "add %1 %0\nset %1 1 null\nreplace %0 %1\ndrop %1 %0");
  const checks::UseListScript wanted{{{checks::ValueKind::Phi, {1, null_value}}, {checks::ValueKind::Identity, {1}}},
                                     {{Edit::Add, 1, 0},
                                      {Edit::Set, 1, null_value, 1},
                                      {Edit::Replace, 0, 1},
                                      {.edit = Edit::Drop, .dropped = {1, 0}}}};
  const Result<AnyCase> read = parse_case(text);
  ASSERT_TRUE(read) << read.error().message;
  EXPECT_EQ(std::get<IrGraphCase>(*read).script, wanted);
  EXPECT_EQ(std::get<IrGraphCase>(*parse_case(case_text(*read))).script, wanted);
  for (std::size_t length = 0; length + 1 < text.size(); ++length) EXPECT_FALSE(parse_case(text.substr(0, length)));
}

TEST(IrGraphCase, ErrorsNameTheLineAndTheCause) {
  const std::string_view rows[][3] = {
      {"%0 = plain %1", "drop %0", "line 5: there is no value %1"},
      {"%0 = plain %4294967295", "drop %0", "line 5: there is no value"},
      {"%0 = plain 0", "drop %0", "line 5: '0' stands where a value"},
      {"%0 = add", "drop %0", "line 5: unknown kind 'add'"},
      {"%0", "drop %0", "line 5: write a value"},
      {"%0 = phi\n%0 = phi", "drop %0", "line 6: value %0 is listed twice"},
      {"%0 = phi", "swap %0", "line 8: unknown step 'swap'"},
      {"%0 = phi", "replace %0", "line 8: write this step as in 'replace %0 %1'"},
      {"%0 = phi", "replace null %0", "line 8: 'null' stands where"},
      {"%0 = phi %0", "drop %0\nset %0 0 %0", "line 9: %0 has no operand '0'"},
      {"%0 = phi", "# none", "`steps` lists nothing"},
  };
  for (const auto& [values, steps, message] : rows) {
    const Result<AnyCase> read = parse_case(graph_text(values, steps));
    ASSERT_FALSE(read) << message;
    EXPECT_THAT(read.error().message, testing::HasSubstr(std::string{message}));
  }
}

}  // namespace
}  // namespace lockstep
