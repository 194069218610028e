#define DOCTEST_CONFIG_IMPLEMENT
#include <csignal>
#include <cstdlib>

#include <doctest/doctest.h>

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  // Property tests are the same on every run, unless the caller asks for other cases.
  setenv("RC_PARAMS", "seed=1", 0);
  return doctest::Context(argc, argv).run();
}
