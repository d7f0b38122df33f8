// Cases other than programs travel to the check as their files' text, so a candidate that no file could hold is
// refused by the reader.
#include <algorithm>

#include "fuzz/reduce/module_steps.hpp"
#include "fuzz/reduce/reduce_request.hpp"
#include "fuzz/reduce/signature.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::fuzz {
namespace shrink {
namespace {

Bytes pack(const AnyCase& test) {
  const std::string text = case_text(test);
  return {text.begin(), text.end()};
}

template <class To, class From>
Reduced<To> with_case(To test, Reduced<From>&& from) {
  return {std::move(test), std::move(from.verdict), std::move(from.signature), from.instructions, from.checks,
          from.finished};
}

template <class Case>
struct Search {
  Trials& trials;
  Case& best;

  bool edit(const std::function<void(Case&)>& change) const {
    Case next = best;
    change(next);
    if (!trials.fails(pack(next))) return false;
    best = std::move(next);
    return true;
  }

  // `list` picks a vector out of a case.
  bool shrink_list(const auto& list, std::size_t least = 0) const {
    const auto size = [&] { return list(best).size(); };
    return remove_runs(trials, size, [&](std::size_t first, std::size_t end) {
      return size() - (end - first) >= least && edit([&](Case& next) { erase_run(list(next), first, end); });
    });
  }
};

// Edges into the run go to where its last node led, or else go away. The entry is never in the run.
void remove_nodes(cfg::Graph& graph, std::size_t first, std::size_t end, bool bypass) {
  const auto inside = [&](std::uint32_t node) { return node >= first && node < end; };
  const auto exit = std::ranges::find_if_not(graph.successors[end - 1], inside);
  const std::uint32_t onward = bypass && exit != graph.successors[end - 1].end() ? *exit : cfg::no_node;
  erase_run(graph.successors, first, end);
  for (std::vector<std::uint32_t>& successors : graph.successors) {
    std::ranges::replace_if(successors, inside, onward);
    std::erase(successors, cfg::no_node);
    for (std::uint32_t& node : successors) node -= static_cast<std::uint32_t>(node >= end ? end - first : 0);
  }
}

std::uint64_t shrink(const Search<CfgCase>& search) {
  const cfg::Graph& graph = search.best.graph;
  const auto remove = [&](std::size_t first, std::size_t end) {
    return search.edit([&](CfgCase& next) { remove_nodes(next.graph, first + 1, end + 1, true); }) ||
           search.edit([&](CfgCase& next) { remove_nodes(next.graph, first + 1, end + 1, false); });
  };
  for (bool changed = true; changed;) {
    changed = remove_runs(search.trials, [&] { return graph.size() - 1; }, remove);
    for (std::uint32_t node = 0; node < graph.size(); ++node) {
      changed |= search.shrink_list([=](CfgCase& test) -> auto& { return test.graph.successors[node]; });
    }
  }
  return graph.size();
}

void remove_values(checks::UseListScript& script, std::size_t first, std::size_t end) {
  const auto renumber = [&](std::uint32_t& value) {
    if (value == checks::null_value || value < first) return;
    value = value < end ? checks::null_value : static_cast<std::uint32_t>(value - (end - first));
  };
  erase_run(script.values, first, end);
  for (checks::ScriptValue& value : script.values) std::ranges::for_each(value.operands, renumber);
  for (checks::Step& step : script.steps) {
    if (step.edit != checks::Edit::Drop) renumber(step.value);
    renumber(step.target);
    std::ranges::for_each(step.dropped, renumber);
    std::erase(step.dropped, checks::null_value);
  }
  std::erase_if(script.steps, [](const checks::Step& step) { return step.value == checks::null_value; });
}

std::uint64_t shrink(const Search<IrGraphCase>& search) {
  const checks::UseListScript& script = search.best.script;
  const auto remove = [&](std::size_t first, std::size_t end) {
    return search.edit([&](IrGraphCase& next) { remove_values(next.script, first, end); });
  };
  for (bool changed = true; changed;) {
    changed = search.shrink_list([](IrGraphCase& test) -> auto& { return test.script.steps; });
    changed |= remove_runs(search.trials, [&] { return script.values.size(); }, remove);
    for (std::size_t value = 0; value < script.values.size(); ++value) {
      changed |= search.shrink_list([=](IrGraphCase& test) -> auto& { return test.script.values[value].operands; });
    }
  }
  return script.values.size() + script.steps.size();
}

std::uint64_t shrink(const Search<ModuleCase>& search) {
  search.shrink_list([](ModuleCase& test) -> auto& { return test.inputs; }, 1);
  const auto is_valid = [](const Words& module) { return spirv::validate(module, spirv::ValidFor::AnyClient).ok(); };
  // Any smaller module could be invalid for another reason.
  if (is_valid(search.best.module)) {
    shrink_module(search.trials, search.best.module, [&](const Words& module) {
      return is_valid(module) && search.edit([&](ModuleCase& next) { next.module = module; });
    });
  }
  return count_module_instructions(search.best.module);
}

template <class Case>
Result<Reduced<Case>> reduce_kind(Case test, const CaseCheck& check, const ReduceOptions& options) {
  Trials trials{[&](const Bytes& text) {
                  const auto read = parse_case({reinterpret_cast<const char*>(text.data()), text.size()});
                  return read ? check(*read) : Verdict::unsupported(read.error().message);
                },
                options};
  LOCKSTEP_TRY(trials.start(pack(test)));
  const std::uint64_t size = shrink(Search<Case>{trials, test});
  Reduced<Case> reduced = trials.conclude(test, pack(test));
  reduced.signature = signature_of(reduced.verdict, {});
  reduced.instructions = size;
  return reduced;
}

Result<Reduced<RequestCase>> reduce_kind(const RequestCase& test, const CaseCheck& check,
                                         const ReduceOptions& options) {
  const auto with_request = [&](const request::Request& request) {
    return RequestCase{test.name, test.description, request, test.finding, test.is_private};
  };
  const auto check_request = [&](const request::Request& request) { return check(with_request(request)); };
  LOCKSTEP_ASSIGN(auto reduced, reduce_request(test.request, check_request, options));
  RequestCase smaller = with_request(reduced.test);
  return with_case(std::move(smaller), std::move(reduced));
}

Result<Reduced<ProgramCase>> reduce_kind(const ProgramCase& test, const CaseCheck& check,
                                         const ReduceOptions& options) {
  return reduce_program(test, [&](const ProgramCase& program) { return check(program); }, options);
}

}  // namespace
}  // namespace shrink

Result<Reduced<AnyCase>> reduce_case(const AnyCase& test, const CaseCheck& check, const ReduceOptions& options) {
  return std::visit(
      [&](const auto& each) -> Result<Reduced<AnyCase>> {
        LOCKSTEP_ASSIGN(auto reduced, shrink::reduce_kind(each, check, options));
        const std::string noted = each.finding ? each.finding->check : "";
        // The other checks are about one algorithm, whichever code it was given.
        if (!noted.empty() && noted != "execution" && noted != "compiles") {
          reduced.signature = noted + ": " + reduced.verdict.signature;
        }
        AnyCase smaller = std::move(reduced.test);
        return shrink::with_case(std::move(smaller), std::move(reduced));
      },
      test);
}

}  // namespace lockstep::fuzz
