#include "fuzz/modules/body.hpp"

#include <algorithm>

namespace lockstep::fuzz::modules {
namespace {

constexpr std::uint32_t checksum_factor = 0x01000193;  // odd, so that no single difference is lost
constexpr std::size_t reach = 48;                      // how far back a pick looks

bool may_be_decorated(Op opcode) { return opcode != Op::OpLoad && opcode != Op::OpAccessChain; }

}  // namespace

Body::Body(Globals& shared, const Helper& signature)
    : globals(shared), choices(shared.choices), result_(signature.result) {
  Builder& builder = globals.builder;
  Words types{globals.type(result_)};
  for (const Type type : signature.parameters) types.push_back(globals.type(type));
  append(head_, Op::OpFunction, {types.front(), signature.id, 0, builder.type(Op::OpTypeFunction, types)});
  for (const Type type : signature.parameters) {
    append(head_, Op::OpFunctionParameter, {globals.type(type), define(builder.new_id(), type, false)});
  }
  block_ = builder.new_id();
  append(head_, Op::OpLabel, {block_});

  const Id invocation = load(builder.invocation_index());
  first_slot_ = word(Op::OpIMul, {invocation, globals.word(slot_words)});
  load(buffer_word(globals.input(), invocation));
}

Id Body::define(Id id, Type type, bool fixed) {
  globals.facts(id) = {.type = type, .fixed = fixed, .visible = true};
  globals.name_sometimes(id);
  scope_.push_back(id);
  return id;
}

Id Body::make(const Recipe& recipe) {
  Builder& builder = globals.builder;
  if (globals.plan.lines && choices.one_in(6)) {
    effect(Op::OpLine, {builder.source_file(), choices.between(1, 200), choices.below(80)});
  } else if (globals.plan.lines && choices.one_in(20)) {
    effect(Op::OpNoLine, {});
  }
  Words operands{recipe.type == Type::Other ? recipe.pointer_type : globals.type(recipe.type), builder.new_id()};
  const bool extended = recipe.opcode == Op::OpExtInst;
  const Words& first = extended ? recipe.literals : recipe.ids;
  operands.insert(operands.end(), first.begin(), first.end());
  append(code_, recipe.opcode, operands, extended ? recipe.ids : recipe.literals);

  bool fixed = true;
  for (const Id id : recipe.ids) {
    globals.facts(id).used = true;
    fixed = fixed && globals.facts(id).fixed;
  }
  // The one decoration for results that can change no driver's answer.
  if (may_be_decorated(recipe.opcode)) globals.decorate_sometimes(operands[1], spv::Decoration::NoContraction);
  recipes_.push_back(recipe);
  return define(operands[1], recipe.type, fixed);
}

Id Body::once(Op opcode, Type type, const Words& operands, Id id) {
  if (id == 0) id = globals.builder.new_id();
  append(code_, opcode, {globals.type(type), id}, operands);
  return define(id, type, false);
}

Id Body::pointer(spv::StorageClass storage, const Words& base_and_indices) {
  const Id type = globals.builder.pointer_type(storage, globals.builder.word_type());
  return make({.opcode = Op::OpAccessChain, .ids = base_and_indices, .pointer_type = type});
}

Id Body::buffer_word(Id buffer, Id index) {
  return pointer(globals.builder.buffer_storage(), {buffer, globals.word(0), index});
}

Id Body::slot(Id buffer, std::uint32_t index) {
  return buffer_word(buffer, index == 0 ? first_slot_ : word(Op::OpIAdd, {first_slot_, globals.word(index)}));
}

// The lengths lie on both sides of the limits of scalar replacement.
const Local& Body::any_local() {
  if (!locals_.empty() && !choices.one_in(4)) return choices.pick(locals_);
  Builder& builder = globals.builder;
  const Local local{builder.new_id(), choices.pick({0U, 4U, 63U, 64U, 65U, 101U}), choices.one_in(4)};
  Id type = builder.word_type();
  if (local.length != 0) {
    const bool structure = !local.indexed && choices.one_in(3);
    type = structure ? builder.type(Op::OpTypeStruct, Words(local.length, type)) : globals.array_type(local.length);
  }
  constexpr spv::StorageClass storage = spv::StorageClass::Function;
  append(head_, Op::OpVariable,
         {builder.pointer_type(storage, type), local.id, literal(storage), builder.constant(Op::OpConstantNull, type)});
  globals.facts(local.id).visible = true;
  globals.name_sometimes(local.id);
  return locals_.emplace_back(local);
}

Id Body::pick(Type type, bool fixed) {
  if (choices.one_in(fixed ? 2 : 6)) return globals.any_constant(type);
  if (!fixed) return pick_varying(type);
  Words candidates;
  for (std::size_t i = scope_.size(); i > 0 && scope_.size() - i < reach; --i) {
    const Facts& facts = globals.facts(scope_[i - 1]);
    if (facts.type == type && facts.fixed) candidates.push_back(scope_[i - 1]);
  }
  return candidates.empty() ? globals.any_constant(type) : choices.pick(candidates);
}

Id Body::pick_varying(Type type) {
  Words candidates;
  for (std::size_t i = scope_.size(); i > 0 && (scope_.size() - i < reach || candidates.empty()); --i) {
    const Facts& facts = globals.facts(scope_[i - 1]);
    if (facts.type == type && !facts.fixed) candidates.push_back(scope_[i - 1]);
  }
  if (type == Type::U32) return choices.pick(candidates);  // a function starts by loading some
  return candidates.empty() || choices.one_in(4) ? from_word(type, pick_varying(Type::U32)) : choices.pick(candidates);
}

// The original may lie in a block that dominates this one, or in one that does not.
const Recipe* Body::pick_recipe() {
  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::size_t window = choices.one_in(3) ? recipes_.size() : std::min(recipes_.size(), reach);
    const Recipe& recipe = recipes_[recipes_.size() - 1 - choices.below(literal(window))];
    if (std::ranges::all_of(recipe.ids, [&](Id id) { return globals.facts(id).visible; })) return &recipe;
  }
  return nullptr;
}

Id Body::from_word(Type type, Id value) {
  switch (type) {
    case Type::U32: return value;
    case Type::Bool: return test(Op::OpINotEqual, {masked(value, 1U << choices.below(4)), globals.word(0)});
    case Type::I32:
    case Type::F32: return op(Op::OpBitcast, type, {value});
    case Type::Vector:
    case Type::Record:
      return op(Op::OpCompositeConstruct, type, {value, pick(Type::U32), pick(Type::U32), pick(Type::U32)});
    default: return op(Op::OpUConvert, type, {value});
  }
}

Id Body::to_word(Id value) {
  switch (globals.facts(value).type) {
    case Type::U32: return value;
    case Type::Bool: return word(Op::OpSelect, {value, globals.word(1), globals.word(0)});
    case Type::I32:
    case Type::F32: return word(Op::OpBitcast, {value});
    case Type::U64: {
      const Id high = op(Op::OpShiftRightLogical, Type::U64, {value, globals.word(32)});
      return word(Op::OpISub, {word(Op::OpUConvert, {value}), word(Op::OpUConvert, {high})});
    }
    case Type::Vector:
    case Type::Record: {
      Id sum = op(Op::OpCompositeExtract, Type::U32, {value}, {0});
      for (std::uint32_t part = 1; part < 4; ++part) {
        sum = word(Op::OpIAdd, {word(Op::OpIMul, {sum, globals.word(checksum_factor)}),
                                op(Op::OpCompositeExtract, Type::U32, {value}, {part})});
      }
      return sum;
    }
    default: return word(Op::OpUConvert, {value});
  }
}

void Body::begin_block(Id label) {
  block_ = label;
  effect(Op::OpLabel, {label});
}

void Body::observe(std::size_t since) {
  Words watched;
  for (std::size_t i = since; i < scope_.size(); ++i) {
    const Facts facts = globals.facts(scope_[i]);
    if (facts.type == Type::Other) continue;
    if (facts.used ? choices.one_in(5) : !(globals.plan.dead_code && choices.one_in(4))) watched.push_back(scope_[i]);
  }
  if (watched.empty()) return;
  const std::size_t before = mark();
  const std::size_t recipes = recipes_.size();
  const Id checksum = slot(globals.output(), 0);
  Id sum = load(checksum);
  for (const Id id : watched) {
    sum = word(Op::OpIAdd, {word(Op::OpIMul, {sum, globals.word(checksum_factor)}), to_word(id)});
  }
  effect(Op::OpStore, {checksum, sum});
  recipes_.resize(recipes);
  forget(before);
}

void Body::forget(std::size_t since) {
  for (; scope_.size() > since; scope_.pop_back()) globals.facts(scope_.back()).visible = false;
}

void Body::return_value() {
  if (result_ == Type::Other) {
    effect(Op::OpReturn, {});
  } else {
    effect(Op::OpReturnValue, {pick(result_)});
  }
}

void Body::finish() {
  observe(0);
  return_value();
  forget(0);
  effect(Op::OpFunctionEnd, {});
  Words& functions = globals.builder.functions();
  for (const Words* part : {&head_, &code_}) functions.insert(functions.end(), part->begin(), part->end());
}

}  // namespace lockstep::fuzz::modules
