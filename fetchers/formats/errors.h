#pragma once

#include "core/errors.h"

namespace regressbot::formats {

// The input is in no format that we know: a log, a picture, a sign-in page. A broken report is a plain InputError.
class NotAReport : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace regressbot::formats
