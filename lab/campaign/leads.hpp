#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

namespace lockstep::lab {

// A failure that has been counted, and may be reduced when there is time.
struct Lead {
  std::uint64_t task = 0;
  std::string group;    // such as its source and kind; empty if a finding explains it
  std::string family;   // within the group: leads that may well show one fault
  std::string suspect;  // the signature that has it among its hits, if any
};

// Shares out the time for reductions, so that no common fault keeps a rare one waiting. The group that has wasted least
// goes first, and in it the family that has had least. A group may waste on nothing new as much as it has spent on new
// findings, and a twentieth of all the time. Times are in seconds, summed over the jobs.
class Leads {
 public:
  explicit Leads(std::size_t jobs) : jobs_(jobs) {}

  // A family keeps only its latest few.
  void add(Lead lead);
  // `available` is the time that the jobs have had so far. While the search goes on, it keeps its part of that.
  std::optional<Lead> take(double available, bool searching);
  // Ends what take() began.
  void charge(const Lead& lead, double spent, bool found_something);

 private:
  struct Family {
    std::deque<Lead> waiting;
    double spent = 0;
    std::uint64_t findings = 0;
  };
  struct Group {
    std::map<std::string, Family> families;
    std::size_t waiting = 0;
    std::size_t in_hand = 0;
    double useful = 0;
    double wasted = 0;
  };

  std::size_t jobs_;
  std::map<std::string, Group> groups_;
  double spent_ = 0;
};

}  // namespace lockstep::lab
