#include "daemon/web/routes.h"

#include <vector>

namespace regressbot::web {

std::span<const Route> routes() {
  static const std::vector<Route> table{
      {"GET", "/sign-in", Guard::none, sign_in_page}, {"POST", "/sign-in", Guard::same_site, sign_in},
      {"POST", "/sign-out", Guard::form, sign_out},   {"GET", "/static/*", Guard::none, static_file},
      {"GET", "/healthz", Guard::none, health},
  };
  return table;
}

}  // namespace regressbot::web
