#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "lab/campaign/sieve.hpp"

// What a campaign asks of its jobs, and how they carry it out.
namespace lockstep::lab {

struct Order {
  enum class Kind : std::uint8_t { Search, Sift, Examine, Fuzzer };

  Kind kind = Kind::Search;
  std::uint64_t task = 0;             // for Fuzzer: the seed
  std::chrono::milliseconds time{};   // for the reduction, or for the fuzzer
  std::vector<Judgement> judgements;  // for Sift and Examine: those of the search
  std::string fuzzer;
  bool hasty = false;  // for Search: a hang is not confirmed
  Suspects suspects;   // for Sift
};

struct Answer {
  std::vector<Judgement> judgements;
  bool in_base = false;  // the first mismatch
  std::optional<Examined> examined;
  double cpu_seconds = 0;
  Sifted sifted;
};

Bytes pack(const Order& order);
Answer unpack_answer(const Bytes& bytes);

// The first mismatch among the judgements, if any.
Judgement* first_mismatch(std::vector<Judgement>& judgements);
std::optional<Failure> failure_in(const std::vector<Judgement>& judgements, const MixTask& task);

// In a job: from a packed order to a packed answer.
Bytes carry_out(const Bytes& packed, const Mix& mix, const std::string& corpora, Workbench& workbench);

}  // namespace lockstep::lab
