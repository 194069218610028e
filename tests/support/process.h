#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/time.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {

struct Launch {
  std::vector<std::string> arguments;              // the first is the program, looked up in PATH
  std::filesystem::path folder;                    // empty: a scratch folder
  std::map<std::string, std::string> environment;  // added to ours
  std::string input;
};

struct Ended {
  int status = 0;  // 128 + the signal if one ended it
  std::string out;
  std::string err;
};

// A child process, killed with this object if it still runs.
class Process {
 public:
  explicit Process(const Launch& launch);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  int id() const { return id_; }
  bool is_running();
  void signal(int number);

  // Kills it if it has not ended in time.
  Ended wait(Duration limit = std::chrono::seconds(120));

  // What it has written so far.
  std::string out() const;
  std::string err() const;

 private:
  Scratch streams_;
  int id_ = -1;
  std::optional<int> status_;
};

inline Ended run_process(const Launch& launch) { return Process(launch).wait(); }

// Waits in real time for something that another process or thread does. False if it did not happen.
bool eventually(const std::function<bool()>& condition, Duration limit = std::chrono::seconds(60));

// A port of 127.0.0.1 that nothing listened on a moment ago.
int free_port();

}  // namespace regressbot::testing
