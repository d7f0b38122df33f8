// Both ends of the conversation with a worker. The first request is empty, and is answered with a list of devices or
// an error. Each later one is a module to run.
#include "gpu_exec/worker.hpp"

#include <tuple>

#include "gpu_exec/process/message.hpp"
#include "gpu_exec/vulkan/dispatch.hpp"
#include "lockstep/foreign_code.hpp"

namespace lockstep::gpu {
namespace {

using process::Channel;
using process::Child;
using process::MessageReader;
using process::MessageWriter;
using Devices = std::vector<DeviceInfo>;

constexpr const char* garbled = "the Vulkan worker sent a garbled answer";

// Each message's fields are listed once, for writing and for reading.
auto fields_of_device(auto& info) {
  return std::tie(info.name, info.driver, info.api_version, info.is_lavapipe, info.reported_subgroup_size,
                  info.shared_bytes);
}
auto fields_of_request(auto& module, auto& interface, auto& inputs) {
  return std::tie(module, interface.bindings, interface.push_constants, interface.spec_constants, interface.addresses,
                  interface.robust_buffers, interface.groups, interface.subgroup_size, inputs);
}
auto fields_of_result(auto& result) { return std::tie(result.status, result.reason, result.outputs); }

Bytes encode(const auto& fields) {
  return std::apply([](const auto&... values) { return MessageWriter().put(values...).take(); }, fields);
}
bool decode(const Bytes& message, const auto& fields) {
  return std::apply([&](auto&... values) { return MessageReader(message).get(values...).complete(); }, fields);
}

bool greet(const Channel& channel, const Result<Devices>& devices) {
  const Error error = devices ? Error{} : devices.error();
  std::vector<Bytes> entries;
  if (devices) {
    for (const DeviceInfo& info : *devices) entries.push_back(encode(fields_of_device(info)));
  }
  return channel.receive() && channel.send(encode(std::tie(error.kind, error.message, entries)));
}

Result<Devices> await_greeting(Child& child) {
  const process::Reply reply = child.ask({}, start_up_limits);
  if (reply.outcome != process::Outcome::Answered) {
    return environment_error("while starting, the Vulkan worker {}", reply.reason);
  }
  Error error;
  std::vector<Bytes> entries;
  if (!decode(reply.message, std::tie(error.kind, error.message, entries)))
    return Error{ErrorKind::Environment, garbled};
  if (entries.empty()) return error;
  Devices devices;
  for (const Bytes& entry : entries) {
    if (!decode(entry, fields_of_device(devices.emplace_back()))) return Error{ErrorKind::Environment, garbled};
  }
  return devices;
}

void serve_runs(const Channel& channel, const VulkanOptions& options) {
  const Result<Device> device = open_device(options);
  const bool greeted = device ? greet(channel, Devices{device->info}) : greet(channel, device.error());
  if (!device || !greeted) return;
  while (auto request = channel.receive()) {
    Words module;
    spirv::Interface interface;
    std::vector<spirv::Buffers> inputs;
    if (!decode(*request, fields_of_request(module, interface, inputs))) return;
    request.reset();
    const RunResult result = run_on_device(*device, module, interface, std::move(inputs));
    if (!channel.send(encode(fields_of_result(result)))) return;
  }
}

RunResult result_of(const process::Reply& reply) {
  if (reply.outcome != process::Outcome::Answered) {
    return {reply.outcome == process::Outcome::TimedOut ? RunStatus::TimedOut : RunStatus::HostFailed,
            "the Vulkan worker " + reply.reason};
  }
  RunResult result;
  if (!decode(reply.message, fields_of_result(result))) return {RunStatus::HostFailed, garbled};
  return result;
}

Result<std::unique_ptr<Child>> start_driver_process(const std::function<void(const Channel&)>& serve) {
  return Child::start([&](const Channel& channel) {
    const ForeignCode driver;
    serve(channel);
  });
}

}  // namespace

Result<DeviceInfo> Worker::start() {
  child_.reset();
  LOCKSTEP_ASSIGN(auto child, start_driver_process([this](const Channel& channel) { serve_runs(channel, options_); }));
  LOCKSTEP_ASSIGN(const Devices devices, await_greeting(*child));
  child_ = std::move(child);
  return devices.front();
}

RunResult Worker::run(std::span<const std::uint32_t> module, const spirv::Interface& interface,
                      std::vector<spirv::Buffers> inputs, const process::Limits& limits) {
  if (!child_ || !child_->running()) {
    if (const auto started = start(); !started) return {RunStatus::HostFailed, started.error().message};
  }
  const Words words(module.begin(), module.end());
  const Bytes request = encode(fields_of_request(words, interface, inputs));
  inputs.clear();
  RunResult result = result_of(child_->ask(request, limits));
  // After a rejection too: the layer has skipped calls, and it stops repeating an error that it has often reported.
  if (result.status != RunStatus::Finished && result.status != RunStatus::Unsupported) child_.reset();
  return result;
}

Result<Devices> list_devices() {
  LOCKSTEP_ASSIGN(const auto child,
                  start_driver_process([](const Channel& channel) { greet(channel, describe_devices()); }));
  return await_greeting(*child);
}

}  // namespace lockstep::gpu
