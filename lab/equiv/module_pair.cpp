#include "lab/equiv/module_pair.hpp"

namespace lockstep::equiv {

Result<ModulePair> ModulePair::load(const Modules& modules, Setting setting) {
  machine::ShaderOptions options{
      .entry_point = setting.entry_point, .subgroup_size = setting.subgroup_size, .specializations = setting.constants};
  options.profile.zero_order = setting.orders_zeros ? machine::ZeroOrder::Always : machine::ZeroOrder::Never;
  Result<machine::Shader> a = machine::Shader::load(*modules[0], options);
  if (!a) return a.error().within("A");
  Result<machine::Shader> b = machine::Shader::load(*modules[1], options);
  if (!b) return b.error().within("B");
  return ModulePair{std::move(setting), {std::move(*a), std::move(*b)}};
}

}  // namespace lockstep::equiv
