#include "fuzz/probing/sift.hpp"

#include <algorithm>

namespace lockstep::fuzz {

std::vector<Answer> sift(std::size_t count, const std::function<Answer(std::size_t first, std::size_t end)>& ask) {
  std::vector<Answer> answers(count, Answer::Accepted);
  std::size_t streak = 0;
  std::size_t singly_until = 0;  // a failure may take a whole timeout, so it is never met in a second run
  for (std::size_t first = 0; first < count;) {
    const std::size_t length = first < singly_until ? 1 : std::clamp<std::size_t>(streak / 2, 1, longest_run);
    const std::size_t end = std::min(first + length, count);
    const Answer answer = ask(first, end);
    streak = answer == Answer::Accepted ? streak + end - first : 0;
    if (answer == Answer::Accepted || end == first + 1) {
      answers[first] = answer;
      first = end;
    } else if (answer == Answer::Failed) {
      singly_until = end;
    }
  }
  return answers;
}

}  // namespace lockstep::fuzz
