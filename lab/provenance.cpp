#include "lab/provenance.hpp"

#include <array>

#include <nlohmann/json.hpp>
#include <openssl/sha.h>
#include <sys/resource.h>

#include "recompiler/rdna/assembly.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::lab {

std::string lockstep_version() { return LOCKSTEP_VERSION; }

double cpu_seconds() {
  const auto seconds = [](timeval time) { return static_cast<double>(time.tv_sec) + 1e-6 * time.tv_usec; };
  double total = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    total += seconds(usage.ru_utime) + seconds(usage.ru_stime);
  }
  return total;
}

std::string sha256_hex(std::span<const std::uint8_t> bytes) {
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes.data(), bytes.size(), digest.data());
  std::string text;
  for (const std::uint8_t byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

nlohmann::ordered_json report_header(const std::string& device, std::uint64_t seed) {
  nlohmann::ordered_json versions{{"lockstep", lockstep_version()}, {"spirv_tools", spirv::tools_version()}};
  if (const auto llvm = rdna::llvm_version()) versions["llvm"] = *llvm;
  return {{"format", 1}, {"versions", versions}, {"device", device}, {"seed", seed}, {"cpu_seconds", cpu_seconds()}};
}

std::string to_text(const nlohmann::ordered_json& report) {
  return report.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace lockstep::lab
