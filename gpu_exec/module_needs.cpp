#include "gpu_exec/module_needs.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include <spirv/unified1/spirv.hpp>

namespace lockstep::gpu {
namespace {

constexpr std::size_t header_words = 5;
// Far above any device's limits, and small enough that the product of two sizes fits.
constexpr std::uint64_t huge_size = 1ULL << 31;

// Missing operands read as zero.
class Operands {
 public:
  explicit Operands(std::span<const std::uint32_t> words) : words_(words) {}

  std::uint32_t operator[](std::size_t index) const { return index < words_.size() ? words_[index] : 0; }
  [[nodiscard]] std::span<const std::uint32_t> from(std::size_t index) const {
    return words_.subspan(std::min(index, words_.size()));
  }
  [[nodiscard]] std::string text(std::size_t index) const {
    const Bytes bytes = to_bytes(from(index));
    return {bytes.begin(), std::find(bytes.begin(), bytes.end(), 0)};
  }

 private:
  std::span<const std::uint32_t> words_;
};

class NeedsReader {
 public:
  explicit NeedsReader(std::span<const spirv::SpecConstant> constants) {
    for (const spirv::SpecConstant& constant : constants) specializations_[constant.id] = constant.bits;
  }

  void read(spv::Op op, Operands operands) {
    switch (op) {
      case spv::OpCapability: return needs_.capabilities.push_back(operands[0]);
      case spv::OpExtension: return needs_.extensions.push_back(operands.text(0));
      case spv::OpEntryPoint:
        if (operands[0] == spv::ExecutionModelGLCompute && operands.text(2) == "main") main_ = operands[1];
        return;
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId:
        if (operands[0] == main_) read_execution_mode(operands);
        return;
      case spv::OpDecorate: return read_decoration(operands);
      case spv::OpConstant:
      case spv::OpSpecConstant:
        sizes_.try_emplace(operands[1], std::min<std::uint64_t>(operands[2], huge_size));
        return;
      case spv::OpConstantComposite:
      case spv::OpSpecConstantComposite:
        if (operands[1] == size_builtin_) size_ids_ = {operands[2], operands[3], operands[4]};
        return;
      case spv::OpVariable:
        if (operands[2] == spv::StorageClassWorkgroup) add_shared_variable(operands[0]);
        return;
      default: return read_type(op, operands);
    }
  }

  Result<ModuleNeeds> finish(std::uint32_t version) {
    if (!main_) return bad_input("the module has no compute entry point named main");
    needs_.version = version;
    for (std::size_t axis = 0; size_ids_ && axis < 3; ++axis) {
      needs_.workgroup_size[axis] = std::max<std::uint64_t>(sizes_[(*size_ids_)[axis]], 1);
    }
    return std::move(needs_);
  }

 private:
  void read_execution_mode(Operands operands) {
    const std::uint32_t mode = operands[1];
    if (mode == spv::ExecutionModeLocalSize) {
      needs_.workgroup_size = {operands[2], operands[3], operands[4]};
    } else if (mode == spv::ExecutionModeLocalSizeId) {
      needs_.sizes_workgroup_by_id = true;
      size_ids_ = {operands[2], operands[3], operands[4]};
    } else if (mode >= spv::ExecutionModeDenormPreserve && mode <= spv::ExecutionModeRoundingModeRTZ) {
      needs_.float_controls.push_back({mode, operands[2]});
    }
  }

  void read_decoration(Operands operands) {
    if (operands[1] == spv::DecorationBuiltIn && operands[2] == spv::BuiltInWorkgroupSize) size_builtin_ = operands[0];
    if (operands[1] == spv::DecorationBlock) blocks_.insert(operands[0]);
    if (operands[1] == spv::DecorationSpecId && specializations_.contains(operands[2])) {
      set_size(operands[0], specializations_[operands[2]]);
    }
  }

  void read_type(spv::Op op, Operands operands) {
    const std::uint32_t type = operands[0];
    switch (op) {
      case spv::OpTypeBool: return set_size(type, 4);
      case spv::OpTypeInt:
      case spv::OpTypeFloat: return set_size(type, operands[1] / 8);
      case spv::OpTypeVector:
      case spv::OpTypeMatrix: return set_size(type, sizes_[operands[1]] * operands[2]);
      case spv::OpTypeArray: return set_size(type, sizes_[operands[1]] * sizes_[operands[2]]);
      case spv::OpTypeStruct:
        for (const std::uint32_t member : operands.from(1)) set_size(type, sizes_[type] + sizes_[member]);
        return;
      case spv::OpTypePointer:
        if (blocks_.contains(operands[2])) blocks_.insert(type);
        return set_size(type, sizes_[operands[2]]);
      default: return;
    }
  }

  // Workgroup blocks all start at the same address; other variables lie side by side.
  void add_shared_variable(std::uint32_t pointer_type) {
    const std::uint64_t size = sizes_[pointer_type];
    std::uint64_t& total = needs_.shared_bytes;
    total = blocks_.contains(pointer_type) ? std::max(total, size) : total + size;
  }

  void set_size(std::uint32_t id, std::uint64_t size) { sizes_[id] = std::min(size, huge_size); }

  ModuleNeeds needs_;
  std::unordered_map<std::uint32_t, std::uint64_t> specializations_;
  // A type's bytes, the bytes that a pointer type points at, or a constant's value.
  std::unordered_map<std::uint32_t, std::uint64_t> sizes_;
  std::unordered_set<std::uint32_t> blocks_;  // and pointers to them
  std::optional<std::uint32_t> main_;
  std::optional<std::uint32_t> size_builtin_;
  std::optional<std::array<std::uint32_t, 3>> size_ids_;
};

}  // namespace

Result<ModuleNeeds> read_needs(std::span<const std::uint32_t> module, std::span<const spirv::SpecConstant> constants) {
  if (module.size() < header_words || module[0] != spv::MagicNumber) return bad_input("the module is not SPIR-V");
  NeedsReader reader(constants);
  for (std::size_t at = header_words; at < module.size();) {
    const std::size_t length = module[at] >> spv::WordCountShift;
    if (length == 0 || length > module.size() - at) return bad_input("the module is broken at word {}", at);
    const auto op = static_cast<spv::Op>(module[at] & spv::OpCodeMask);
    if (op == spv::OpFunction) break;
    reader.read(op, Operands(module.subspan(at + 1, length - 1)));
    at += length;
  }
  return reader.finish(module[1]);
}

}  // namespace lockstep::gpu
