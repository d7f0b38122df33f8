#include "fuzz/glsl/statements.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "fuzz/glsl/effects.hpp"

namespace lockstep::fuzz::glsl {
namespace {

constexpr std::uint32_t deepest = 4;

constexpr std::string_view aggregate_statements[] = {
    "{ Record copy = record; copy.items[$i % 3u] ^= int($u); if ($b) record = copy; }",
    "record = Record($u, record.pair.yx, int[3](record.items[2], int($u), record.items[0]));",
    "{ uint copy[4] = slots; copy[$i & 3u] += $u; note(uint(copy == slots)); slots = copy; }",
    "{ uint carry; note(uaddCarry($u, $u, carry)); note(carry); }",
    "{ uint borrow; note(usubBorrow($u, $u, borrow)); note(borrow); }",
    "{ uint high, low; umulExtended($u, $u, high, low); note(high); note(low); }",
    "{ int high, low; imulExtended(int($u), int($u), high, low); note(uint(high)); note(uint(low)); }",
    "record.pair[$i & 1u] += $u;",
};

constexpr std::string_view exchanges[] = {
    "tile[gl_LocalInvocationIndex] = $u; barrier(); note(tile[$u % group_size]); barrier();",
    "tile[group_size - 1u - gl_LocalInvocationIndex] = $u; memoryBarrierShared(); barrier(); "
    "if ($b) note(tile[gl_LocalInvocationIndex / 2u]); barrier();",
};

// The right-hand sides have effects, so running one that should be skipped shows.
constexpr std::string_view conditions[] = {"$b", "$b", "$b", "$b && (++record.tag & 1u) == 0u",
                                           "$b || (trace += 77u) > 0x80000000u"};

Scope inside(Scope scope, Flow at_best) {
  ++scope.depth;
  scope.flow = std::max(scope.flow, at_best);
  return scope;
}

}  // namespace

std::string Statements::body(Scope scope, std::uint32_t count) {
  for (budget_ = count; budget_ > 0;) statement(scope);
  return std::exchange(text_, {});
}

void Statements::line(const Scope& scope, const std::string& text) {
  text_ += std::string(2 * scope.depth + 2, ' ') + text + '\n';
}

// The note makes the path itself part of the result.
void Statements::block(Scope scope) {
  line(scope, fmt::format("note({}u);", text_.size()));
  const std::uint32_t count = choices_.between(1, 3);
  for (std::uint32_t i = 0; i < count && (i == 0 || budget_ > 0); ++i) statement(scope);
  if (choices_.one_in(2)) jump(scope);
}

void Statements::statement(const Scope& scope) {
  budget_ -= budget_ > 0 ? 1 : 0;
  if (scope.depth == deepest || budget_ == 0) return simple_statement(scope);
  switch (choices_.below(9)) {
    case 4:
    case 5: return selection(scope);
    case 6:
    case 7: return loop(scope);
    case 8: return switch_statement(scope);
    default: return simple_statement(scope);
  }
}

void Statements::simple_statement(const Scope& scope) {
  if (has_subgroups_ && scope.flow != Flow::Unknown && choices_.one_in(2)) {
    return line(scope, subgroup_statement(choices_, expressions_, scope.flow == Flow::Uniform));
  }
  if (scope.flow == Flow::Uniform && choices_.one_in(4))
    return line(scope, expressions_.fill(choices_.pick(exchanges)));
  switch (choices_.below(9)) {
    case 3:
    case 4: return line(scope, float_statement(choices_, expressions_));
    case 5: return line(scope, atomic_statement(choices_, expressions_));
    case 6: return line(scope, expressions_.fill(choices_.pick(aggregate_statements), {}, 0));
    case 7:
      if (calls.empty()) break;
      return line(scope, expressions_.fill(choices_.pick(calls), {}, 0));
    default: break;
  }
  assignment(scope);
}

void Statements::assignment(const Scope& scope) {
  const Place& place = choices_.pick(writable);
  const std::string_view sign = choices_.pick<std::string_view>({"+=", "^=", "-=", "="});
  line(scope, expressions_.fill(fmt::format("{} {} $x;", place.text, sign), place.type, 2));
}

void Statements::jump(const Scope& scope) {
  std::vector<std::string_view> jumps;
  if (scope.may_break) jumps.emplace_back("if ($b) break;");
  if (scope.may_continue) jumps.emplace_back("if ($b) continue;");
  if (scope.may_return) jumps.emplace_back("if ($b) return $u;");
  if (!jumps.empty()) line(scope, expressions_.fill(choices_.pick(jumps), {}, 0));
}

void Statements::selection(const Scope& scope) {
  const bool uniform = scope.flow == Flow::Uniform && choices_.one_in(4);
  const std::string_view condition =
      uniform ? choices_.pick<std::string_view>({"spec_flag", "((gl_WorkGroupID.x ^ push.word) & 1u) == 0u"})
              : choices_.pick(conditions);
  const Scope inner = inside(scope, uniform ? Flow::Uniform : Flow::Nested);
  line(scope, "if (" + expressions_.fill(condition) + ") {");
  block(inner);
  if (choices_.one_in(2)) {
    line(scope, "} else {");
    block(inner);
  }
  line(scope, "}");
}

void Statements::loop(const Scope& scope) {
  Scope inner = inside(scope, choices_.pick({Flow::Unknown, Flow::Unknown, Flow::Nested, Flow::Uniform}));
  inner.may_break = inner.may_continue = inner.flow == Flow::Unknown;
  const std::string_view turns =
      inner.flow == Flow::Uniform
          ? choices_.pick<std::string_view>({"2u", "spec_count", "1u + (gl_WorkGroupID.x + push.word) % 3u"})
          : choices_.pick<std::string_view>({"$i % 5u", "1u + ($i & 3u)"});
  const std::string counter = fmt::format("i{}", scope.depth);
  const std::string limit = fmt::format("n{}", scope.depth);
  const std::string start = fmt::format("uint {} = 0u, {} = {};", counter, limit, expressions_.fill(turns));

  std::string end = "}";
  if (const std::uint32_t form = choices_.below(4); form < 2) {
    line(scope, fmt::format("for ({0} {1} < {2}; ++{1}) {{", start, counter, limit));
  } else if (form == 2) {
    line(scope, fmt::format("{{ {} while ({}++ < {}) {{", start, counter, limit));
    end = "} }";
  } else {
    // With only the one exit, lavapipe 22 is wrong: corpora/driver-bugs/vector-after-do-while.toml.
    const std::string second_exit =
        inner.flow == Flow::Uniform ? "" : fmt::format(" if ({} == push.word) break;", counter);
    line(scope, fmt::format("{{ {} do {{{}", start, second_exit));
    end = fmt::format("}} while (++{} < {}); }}", counter, limit);
  }
  expressions_.readable.push_back({counter, {}});
  if (choices_.one_in(3)) jump(inner);
  block(inner);
  expressions_.readable.pop_back();
  line(scope, end);
}

void Statements::switch_statement(const Scope& scope) {
  Scope inner = inside(scope, Flow::Unknown);
  inner.may_break = true;
  const std::uint32_t cases = choices_.between(2, 3);
  const std::uint32_t default_at = choices_.below(cases + 1);
  const std::uint32_t first_label = choices_.below(5);
  line(scope, expressions_.fill("switch (int($u % 5u) - 1) {"));
  for (std::uint32_t i = 0; i < cases; ++i) {
    const auto label = [&](std::uint32_t index) { return static_cast<int>((first_label + 2 * index) % 5) - 1; };
    if (i == 0 && choices_.one_in(3)) line(scope, fmt::format("case {}:", label(cases)));
    line(scope, i == default_at ? "default:" : fmt::format("case {}:", label(i)));
    block(inner);
    if (!choices_.one_in(3)) line(inner, inner.may_continue && choices_.one_in(4) ? "continue;" : "break;");
  }
  line(scope, "}");
}

}  // namespace lockstep::fuzz::glsl
