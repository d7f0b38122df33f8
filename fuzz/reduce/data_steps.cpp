#include "fuzz/reduce/data_steps.hpp"

#include <algorithm>
#include <bit>

#include "fuzz/programs/opcode_families.hpp"

namespace lockstep::fuzz::shrink {
namespace {

// Each value costs a few checks, and a reader looks only at a small table.
constexpr std::size_t most_simplified_values = 12;

// `list` picks a vector out of a candidate.
void shrink_list(ProgramTrials& search, const auto& list, std::size_t least = 0) {
  const auto size = [&] { return list(search.best()).size(); };
  remove_runs(search.trials(), size, [&](std::size_t first, std::size_t end) {
    return size() - (end - first) >= least && search.edit([&](Candidate& next) { erase_run(list(next), first, end); });
  });
}

void lower_field(ProgramTrials& search, const auto& field, std::uint32_t least, std::uint32_t step = 1) {
  lower(field(search.best()) / step, least, [&](std::uint64_t value) {
    return search.edit([&](Candidate& next) { field(next) = static_cast<std::uint32_t>(value * step); });
  });
}

void shrink_contents(ProgramTrials& search, std::size_t input, std::size_t region) {
  const auto contents = [=](auto& candidate) -> auto& { return candidate.base.inputs[input].contents[region]; };
  if (search.edit([&](Candidate& next) { contents(next) = {}; })) return;
  search.edit([&](Candidate& next) { contents(next).seed.reset(); });
  const std::uint64_t words = search.best().base.shader.regions[region].size / 4;
  lower(std::min<std::uint64_t>(contents(search.best()).words.size(), words), 0,
        [&](std::uint64_t count) { return search.edit([&](Candidate& next) { contents(next).words.resize(count); }); });
}

void resize_region(Candidate& candidate, std::size_t region, std::uint64_t words) {
  candidate.base.shader.regions[region].size = 4 * words;
  for (InputSet& input : candidate.base.inputs) {
    Words& literal = input.contents[region].words;
    literal.resize(std::min<std::uint64_t>(literal.size(), words));
  }
}

bool is_in_descriptor(const Listing& body, Operand name) {
  return std::ranges::any_of(body, [&](const Line& line) {
    if (!line.instruction || !is_named(rdna::info(line.instruction->opcode), "*buffer_*")) return false;
    const Operand first = line.instruction->memory.base;
    return name >= first && name < first + 4;
  });
}

}  // namespace

void shrink_input_sets(ProgramTrials& search) {
  for (std::size_t input = 0; input < search.best().base.inputs.size(); ++input) {
    if (search.edit([&](Candidate& next) { next.base.inputs = {InputSet{next.base.inputs[input]}}; })) return;
  }
  shrink_list(search, [](auto& candidate) -> auto& { return candidate.base.inputs; }, 1);
}

void shrink_groups(ProgramTrials& search) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    lower_field(search, [=](auto& candidate) -> auto& { return candidate.launch().groups[axis]; }, 1);
  }
}

void shrink_threads(ProgramTrials& search) {
  if (!search.best().frame) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      lower_field(search, [=](auto& candidate) -> auto& { return candidate.launch().threads[axis]; }, 1);
    }
    return;
  }
  const auto threads = [&] { return std::size_t{search.best().launch().threads[0]}; };
  const auto keep = [&](std::size_t first, std::size_t end) {
    return search.edit([&](Candidate& next) { keep_threads(next, first, end); });
  };
  // Halves that are powers of two keep waves and DPP rows whole.
  while (threads() > 1) {
    const std::size_t half = std::bit_floor(threads() - 1);
    if (!keep(0, half) && !keep(half, threads())) break;
  }
  lower(threads(), 1, [&](std::uint64_t count) { return keep(0, count); });
}

void shrink_launch(ProgramTrials& search) {
  const auto restore = [&](auto field) {
    search.edit([&](Candidate& next) { next.launch().*field = Launch{}.*field; });
  };
  const auto restore_mode = [&](auto... fields) {
    (search.edit([&](Candidate& next) { next.launch().mode.*fields = FloatMode{}.*fields; }), ...);
  };
  restore(&Launch::mode);
  restore_mode(&FloatMode::round32, &FloatMode::round16, &FloatMode::denorm32, &FloatMode::denorm16, &FloatMode::ieee,
               &FloatMode::dx10_clamp, &FloatMode::fp16_overflow);
  restore(&Launch::wave_size);
  restore(&Launch::lds_bytes);
  restore(&Launch::scratch_bytes);
  restore(&Launch::group_size_word);
  restore(&Launch::group_id);
  restore(&Launch::thread_id_components);
  lower(search.best().launch().user_sgprs.size(), 0, [&](std::uint64_t count) {
    return search.edit([&](Candidate& next) { next.launch().user_sgprs.resize(count); });
  });
}

void shrink_regions(ProgramTrials& search) {
  const auto count = [&] { return search.best().base.shader.regions.size(); };
  remove_runs(search.trials(), count, [&](std::size_t first, std::size_t end) {
    return search.edit([&](Candidate& next) {
      erase_run(next.base.shader.regions, first, end);
      for (InputSet& input : next.base.inputs) erase_run(input.contents, first, end);
    });
  });
  for (std::size_t region = 0; region < count(); ++region) {
    lower(search.best().base.shader.regions[region].size / 4, 1, [&](std::uint64_t words) {
      return search.edit([&](Candidate& next) { resize_region(next, region, words); });
    });
    for (std::size_t input = 0; input < search.best().base.inputs.size(); ++input) {
      shrink_contents(search, input, region);
    }
  }
}

void shrink_outputs(ProgramTrials& search) {
  shrink_list(search, [](auto& candidate) -> auto& { return candidate.frame->outputs; });
}

void shrink_inputs(ProgramTrials& search) {
  search.edit([](Candidate& next) {
    const Registers touched = register_use(next.body, next.launch().wave_size).touched;
    std::erase_if(next.frame->inputs,
                  [&](const Column& column) { return !touched.contains(column.name) && !is_exec(column.name); });
  });
  shrink_list(search, [](auto& candidate) -> auto& { return candidate.frame->inputs; });
}

void shrink_values(ProgramTrials& search) {
  const std::size_t columns = search.best().frame->inputs.size();
  const bool few = columns * search.best().launch().threads[0] <= most_simplified_values;
  for (std::size_t column = 0; column < columns; ++column) {
    // Zeros there do not simplify an access: they make it another one.
    if (is_in_descriptor(search.best().body, search.best().frame->inputs[column].name)) continue;
    for (const std::uint32_t mask : {0U, 0xffff0000U, 0x0000ffffU}) {
      if (mask != 0 && !few) break;
      search.edit([&](Candidate& next) {
        for (std::uint32_t& value : next.frame->inputs[column].values) value &= mask;
      });
    }
  }
}

}  // namespace lockstep::fuzz::shrink
