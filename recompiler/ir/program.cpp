#include "recompiler/ir/program.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>

#include "recompiler/ir/op_info.hpp"

namespace lockstep::ir {
namespace {

constexpr std::uint32_t values_per_chunk = 128;
using Chunk = std::array<std::optional<Value>, values_per_chunk>;

}  // namespace

std::span<Value* const> Block::phis() const {
  return {values.begin(),
          std::find_if(values.begin(), values.end(), [](const Value* value) { return value->op != Op::Phi; })};
}

struct Function::Storage {
  std::vector<std::unique_ptr<Chunk>> chunks;
  std::uint32_t value_count = 0;
  std::deque<Block> all_blocks;
  std::vector<Block*> blocks;
  std::array<std::unordered_map<std::uint64_t, Value*>, 6> constants;  // by type, then by bits
};

Function::Function(std::string function_name) : name(std::move(function_name)), storage_(std::make_unique<Storage>()) {}
Function::Function(Function&&) noexcept = default;
Function& Function::operator=(Function&&) noexcept = default;
Function::~Function() = default;

std::span<Block* const> Function::blocks() const { return storage_->blocks; }

std::uint32_t Function::value_bound() const { return storage_->value_count; }

Block* Function::add_block() {
  Block* const block = &storage_->all_blocks.emplace_back();
  block->id = static_cast<std::uint32_t>(storage_->blocks.size());
  storage_->blocks.push_back(block);
  return block;
}

Value* Function::create(Op op, Type type) {
  const std::uint32_t id = storage_->value_count;
  if (id % values_per_chunk == 0) storage_->chunks.push_back(std::make_unique<Chunk>());
  ++storage_->value_count;
  return &(*storage_->chunks.back())[id % values_per_chunk].emplace(op, type, id);
}

Value* Function::constant(Type type, std::uint64_t bits) {
  bits &= all_ones(type);
  Value*& shared = storage_->constants[static_cast<std::size_t>(type)][bits];
  if (shared == nullptr) {
    shared = create(Op::Constant, type);
    shared->immediate = bits;
  }
  return shared;
}

Value* Function::value(std::uint32_t id) const {
  std::optional<Value>& slot = (*storage_->chunks[id / values_per_chunk])[id % values_per_chunk];
  return slot ? &*slot : nullptr;
}

void Function::set_blocks(std::vector<Block*> blocks) {
  storage_->blocks = std::move(blocks);
  std::uint32_t id = 0;
  for (Block* block : storage_->blocks) block->id = id++;
}

void add_edge(Block* from, Block* to) {
  from->successors.push_back(to);
  to->predecessors.push_back(from);
}

}  // namespace lockstep::ir
