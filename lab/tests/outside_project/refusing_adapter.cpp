// The smallest adapter: it speaks the protocol, and compiles nothing.
#include <lockstep/adapter.hpp>

int main() {
  using namespace lockstep::adapter;
  return serve({"outside-project", "1"}, [](const Request&) { return Answer::unsupported("any program"); });
}
