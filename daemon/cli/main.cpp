#include "daemon/cli/command_line.h"

int main(int count, char** words) { return static_cast<int>(regressbot::cli::run_command_line(count, words)); }
