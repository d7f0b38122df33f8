#include "lockstep/use_lists.hpp"

#include <memory>

#include <gmock/gmock.h>

#include "oracles/checks/use_list_traits.hpp"

namespace lockstep::checks {
namespace {

using testing::HasSubstr;

// A value class as another project might have it: nodes on the heap, joined by pointers, with no ids.
enum class Slip : std::uint8_t { None, Order, Growth, NoReserve, Leak, FirstEntry, Flags, UserOrder };

template <Slip slip>
struct Node {
  struct Reader {
    Node* node;
    std::size_t slot;
  };

  int flags = 0;
  std::vector<Node*> inputs;
  std::vector<Reader> readers;

  template <class T>
  static void secure(std::vector<T>& list, std::size_t more) {
    if (list.size() + more <= list.capacity()) return;
    list.reserve(std::max(list.size() + more, slip == Slip::Growth ? 0 : 2 * list.capacity()));
  }

  void append(Node* input) {
    secure(inputs, 1);
    if (input != nullptr) secure(input->readers, 1);
    inputs.push_back(nullptr);
    assign(inputs.size() - 1, input);
  }

  void assign(std::size_t slot, Node* input) {
    if (input != nullptr && input != inputs[slot]) secure(input->readers, 1);
    if (Node* const old = std::exchange(inputs[slot], input)) {
      old->readers.erase(std::ranges::find_if(old->readers, [&](const Reader& reader) {
        return reader.node == this && (reader.slot == slot || slip == Slip::FirstEntry);
      }));
    }
    if (input != nullptr) input->readers.push_back({this, slot});
  }

  void forward_to(Node* other) {
    if (other == this) return;
    if (other != nullptr && slip != Slip::NoReserve) secure_without_harm(*other);
    if (slip == Slip::Order) std::ranges::reverse(readers);
    if (slip == Slip::Flags) flags = 0;
    for (; !readers.empty(); readers.pop_back()) {
      readers.back().node->inputs[readers.back().slot] = other;
      if (other != nullptr) other->readers.push_back(readers.back());
    }
  }

  void secure_without_harm(Node& other) {
    try {
      secure(other.readers, readers.size());
    } catch (const std::bad_alloc&) {
      const ForeignCode never_fails;
      if (slip == Slip::Leak) kept_for_good.push_back(std::make_unique<int>());
      throw;
    }
  }

  static inline std::vector<std::unique_ptr<int>> kept_for_good;
};

template <Slip slip>
struct NodeTraits {
  using Value = Node<slip>;
  std::vector<std::unique_ptr<Value>> nodes;

  Value& create(ValueKind kind) {
    nodes.emplace_back(std::make_unique<Value>())->flags = static_cast<int>(kind);
    return *nodes.back();
  }
  static const auto& operands(const Value& node) { return node.inputs; }
  static const auto& uses(const Value& node) { return node.readers; }
  static std::uint64_t attributes(const Value& node) { return node.flags; }
  static std::vector<Value*> users(const Value& node) {
    std::vector<Value*> found;
    for (const auto& reader : node.readers) found.push_back(reader.node);
    if (slip == Slip::UserOrder) std::ranges::reverse(found);
    return found;
  }
  static void add_operand(Value& node, Value* input) { node.append(input); }
  static void set_operand(Value& node, std::uint32_t slot, Value* input) { node.assign(slot, input); }
  static void replace_all_uses(Value& node, Value* other) { node.forward_to(other); }
};

TEST(OutsideUseLists, ARightClassPasses) {
  const UseListReport report = check_use_lists<NodeTraits<Slip::None>>(8);
  EXPECT_TRUE(report.passed()) << report.explanation;
  EXPECT_EQ(report.graphs, 8U);
  EXPECT_GT(report.steps, 100U);
  EXPECT_GT(report.injected_failures, 100U);
}

template <Slip slip>
UseListReport report_on() {
  return check_use_lists<NodeTraits<slip>>(50);
}

TEST(OutsideUseLists, EachWrongClassIsCaughtAsWhatItIs) {
  EXPECT_EQ(report_on<Slip::Growth>().signature, "growth");
  EXPECT_EQ(report_on<Slip::NoReserve>().signature, "changed-on-failure");
  EXPECT_EQ(report_on<Slip::Leak>().signature, "leak");
  EXPECT_EQ(report_on<Slip::FirstEntry>().signature, "different-uses");
  EXPECT_EQ(report_on<Slip::Flags>().signature, "changed-attributes");
  EXPECT_EQ(report_on<Slip::UserOrder>().signature, "different-users");
  const UseListReport order = report_on<Slip::Order>();
  EXPECT_EQ(order.signature, "different-uses");
  EXPECT_THAT(order.explanation, testing::AllOf(HasSubstr("(replace %"), HasSubstr("\n%0 = ")));
}

constexpr auto bulk = [] { return IrValueTraits{}; };
constexpr auto per_operand = [] { return IrValueTraits{&reference::replace_all_uses}; };
constexpr auto two_lists = [] { return TwoListTraits{}; };

// %0 has the uses (%1,0) (%2,0) (%1,1), and nothing uses %3.
UseListScript interleaved(const Step& last) {
  return {{{}, {.operands = {0}}, {.operands = {0}}, {}}, {{Edit::Add, 1, 0}, last}};
}

TEST(UseLists, TheOldRewriteIsCaughtStoppingPartWay) {
  const UseListScript script = interleaved({Edit::Replace, 0, 3});
  EXPECT_TRUE(check_use_list_script(script, per_operand, bulk).passed());
  const UseListReport report = check_use_list_script(script, bulk, per_operand);
  EXPECT_EQ(report.signature, "changed-on-failure");
  EXPECT_THAT(report.explanation, HasSubstr("step 2 (replace %0 %3): when allocation 1 fails"));
  EXPECT_EQ(report.failing_allocation, 1U);
}

TEST(UseLists, TheTwoListsDivergeOnlyWhenAUsersLaterUseGoes) {
  const UseListReport later = check_use_list_script(interleaved({Edit::Set, 1, 3, 1}), two_lists, bulk);
  EXPECT_TRUE(later.passed()) << later.explanation;
  EXPECT_EQ(later.divergent_steps, 1U);
  const UseListReport first = check_use_list_script(interleaved({Edit::Set, 1, 3, 0}), two_lists, bulk);
  EXPECT_TRUE(first.passed()) << first.explanation;
  EXPECT_EQ(first.divergent_steps, 0U);
}

TEST(UseLists, TheDivergenceIsRequiredAndNotJustAllowed) {
  struct NeverDiverges : TwoListTraits {
    static std::vector<Value*> stored_users(const Value& value) {
      std::vector<Value*> users;
      for (const Value::Use& use : value.uses()) users.push_back(use.user);
      return users;
    }
  };
  const auto report = check_use_list_script(interleaved({Edit::Set, 1, 3, 1}), [] { return NeverDiverges{}; }, bulk);
  EXPECT_EQ(report.signature, "different-users");
  EXPECT_THAT(report.explanation, HasSubstr("%0 should have the users [%2 %1]"));
}

TEST(UseLists, OurValueMeetsTheContractAndGeneratedGraphsReachTheDivergence) {
  struct Ours : IrValueTraits {
    Ours() : IrValueTraits(&ir::replace_all_uses) {}
  };
  const UseListReport report = check_use_lists<Ours, TwoListTraits>(40);
  EXPECT_TRUE(report.passed()) << report.explanation;
  EXPECT_GT(report.divergent_steps, 0U);
}

}  // namespace
}  // namespace lockstep::checks
