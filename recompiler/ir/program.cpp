#include "recompiler/ir/program.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <utility>

#include "recompiler/ir/op_info.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::ir {
namespace {

// Room for values, which are made one at a time and never move. It grows by ever larger slabs, so a large function
// lies in order in memory, and leaves room that later stages can use for their large tables.
class ValuePool {
 public:
  ValuePool() = default;
  ValuePool(const ValuePool&) = delete;
  ValuePool& operator=(const ValuePool&) = delete;
  ~ValuePool() {
    for (std::uint32_t id = 0; id < size_; ++id) std::destroy_at(at(id));
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] Value* at(std::uint32_t id) const { return chunks_[id / values_per_chunk] + id % values_per_chunk; }

  Value* add(Op op, Type type) {
    if (size_ == chunks_.size() * values_per_chunk) grow();
    const std::uint32_t id = size_++;
    return std::construct_at(at(id), op, type, id);
  }

 private:
  static constexpr std::uint32_t values_per_chunk = 128;

  [[gnu::noinline]] void grow() {
    const std::size_t count = 1 + chunks_.size() / 4;
    slabs_.push_back(std::make_unique_for_overwrite<std::byte[]>(count * values_per_chunk * sizeof(Value)));
    auto* const first = reinterpret_cast<Value*>(slabs_.back().get());
    for (std::size_t chunk = 0; chunk < count; ++chunk) chunks_.push_back(first + chunk * values_per_chunk);
  }

  std::vector<std::unique_ptr<std::byte[]>> slabs_;
  std::vector<Value*> chunks_;
  std::uint32_t size_ = 0;
};

}  // namespace

std::span<Value* const> Block::phis() const {
  return {values.begin(),
          std::find_if(values.begin(), values.end(), [](const Value* value) { return value->op != Op::Phi; })};
}

struct Function::Storage {
  ValuePool values;
  std::deque<Block> all_blocks;
  std::vector<Block*> blocks;
  std::array<FlatMap<Value*>, static_cast<std::size_t>(Type::Quad) + 1> constants;  // by type, then by bits
};

Function::Function(std::string function_name) : name(std::move(function_name)), storage_(std::make_unique<Storage>()) {}
Function::Function(Function&&) noexcept = default;
Function& Function::operator=(Function&&) noexcept = default;
Function::~Function() = default;

std::span<Block* const> Function::blocks() const { return storage_->blocks; }

std::uint32_t Function::value_bound() const { return storage_->values.size(); }

Block* Function::add_block() {
  Block* const block = &storage_->all_blocks.emplace_back();
  block->id = static_cast<std::uint32_t>(storage_->blocks.size());
  storage_->blocks.push_back(block);
  return block;
}

Value* Function::create(Op op, Type type) { return storage_->values.add(op, type); }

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
  return id < storage_->values.size() ? storage_->values.at(id) : nullptr;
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
