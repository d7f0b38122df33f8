#include "recompiler/ir/program.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "recompiler/ir/op_info.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::ir {
namespace {

constexpr std::uint32_t values_per_chunk = 128;

// Room for values, which are made one at a time and never move.
class Chunk {
 public:
  Chunk() : values_(std::allocator<Value>().allocate(values_per_chunk)) {}
  Chunk(Chunk&& other) noexcept : values_(std::exchange(other.values_, nullptr)), size_(other.size_) {}
  ~Chunk() {
    if (values_ == nullptr) return;
    std::destroy_n(values_, size_);
    std::allocator<Value>().deallocate(values_, values_per_chunk);
  }

  Value* add(Op op, Type type, std::uint32_t id) { return std::construct_at(values_ + size_++, op, type, id); }
  [[nodiscard]] Value* at(std::uint32_t index) const { return index < size_ ? values_ + index : nullptr; }

 private:
  Value* values_;
  std::uint32_t size_ = 0;
};

}  // namespace

std::span<Value* const> Block::phis() const {
  return {values.begin(),
          std::find_if(values.begin(), values.end(), [](const Value* value) { return value->op != Op::Phi; })};
}

struct Function::Storage {
  std::vector<Chunk> chunks;
  std::uint32_t value_count = 0;
  std::deque<Block> all_blocks;
  std::vector<Block*> blocks;
  std::array<FlatMap<Value*>, static_cast<std::size_t>(Type::Quad) + 1> constants;  // by type, then by bits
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
  if (id % values_per_chunk == 0) storage_->chunks.emplace_back();
  ++storage_->value_count;
  return storage_->chunks.back().add(op, type, id);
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
  return storage_->chunks[id / values_per_chunk].at(id % values_per_chunk);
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
