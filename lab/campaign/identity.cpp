#include "lab/campaign/identity.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "gpu_exec/process/command_line.hpp"
#include "lab/campaign/mutants.hpp"
#include "lab/provenance.hpp"
#include "oracles/subjects/subject.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

// Keeps every shard's case numbers within 64 bits for years.
constexpr std::uint64_t most_shards = 1'000'000;

Result<std::string> hash_of_files(const std::vector<std::string>& files) {
  std::string hashes;
  for (const std::string& file : files) {
    LOCKSTEP_ASSIGN(const Bytes bytes, read_file(file));
    hashes += sha256_hex(bytes);
  }
  return sha256_hex(Bytes(hashes.begin(), hashes.end()));
}

// Ours is this program. An outside one is every file that its command names.
Result<std::string> hash_of_subject(const std::string& name) {
  LOCKSTEP_ASSIGN(const auto subject, open_subject(name));
  if (subject->options()) return hash_of_files({"/proc/self/exe"});
  LOCKSTEP_ASSIGN(process::CommandLine line, process::parse_command(name.substr(name.find(':') + 1)));
  std::erase_if(line.arguments, [](const std::string& word) {
    std::error_code absent;
    return !std::filesystem::is_regular_file(word, absent);
  });
  return hash_of_files(line.arguments);
}

std::string or_none(const std::string& text) { return text.empty() ? "none" : "'" + text + "'"; }

}  // namespace

Result<Shard> parse_shard(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const Shard shard{number_from<std::uint64_t>(text.substr(0, slash)).value_or(0),
                    number_from<std::uint64_t>(text.substr(std::min(slash + 1, text.size()))).value_or(0)};
  if (shard.index == 0 || shard.index > shard.count || shard.count > most_shards) {
    return bad_input("'{}' is not a shard: write I/N, with I from 1 to N and N up to {}, such as 2/8", text,
                     most_shards);
  }
  return shard;
}

Result<CampaignIdentity> identify(const CampaignOptions& options) {
  CampaignIdentity identity{.subject = options.subject, .base = options.base, .shard = options.shard};
  LOCKSTEP_ASSIGN(identity.subject_hash, hash_of_subject(options.subject));
  if (!options.base.empty()) {
    LOCKSTEP_ASSIGN(identity.base_hash, hash_of_subject(options.base));
  }
  identity.workload = options.terms.identity();
  for (const std::string& name : std::set(options.only.begin(), options.only.end())) {
    identity.workload += "only " + name + "; ";
  }
  if (!options.paths.empty()) {
    LOCKSTEP_ASSIGN(const auto files, seed_files(options.paths));
    LOCKSTEP_ASSIGN(const std::string hash, hash_of_files(files));
    identity.workload += fmt::format("{} files with hash {}", files.size(), hash.substr(0, 16));
  }
  return identity;
}

Status check_same_campaign(const CampaignIdentity& stored, const CampaignIdentity& wanted) {
  if (stored.subject != wanted.subject)
    return bad_input("its subject is '{}', not '{}'", stored.subject, wanted.subject);
  if (stored.subject_hash != wanted.subject_hash) return bad_input("the subject has changed since it began");
  if (stored.base != wanted.base)
    return bad_input("its base is {}, not {}", or_none(stored.base), or_none(wanted.base));
  if (stored.base_hash != wanted.base_hash) return bad_input("the base has changed since it began");
  if (stored.seed != wanted.seed) return bad_input("its seed is {}, not {}", stored.seed, wanted.seed);
  if (stored.shard != wanted.shard) {
    return bad_input("it is shard {}/{}, not {}/{}", stored.shard.index, stored.shard.count, wanted.shard.index,
                     wanted.shard.count);
  }
  if (stored.workload != wanted.workload) {
    return bad_input("its choice of sources, files and terms is {}, not {}", or_none(stored.workload),
                     or_none(wanted.workload));
  }
  return {};
}

}  // namespace lockstep::lab
