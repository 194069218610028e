#include <array>

#include "daemon/web/render/assets.h"
#include "daemon/web/routes.h"

namespace regressbot::web {

Response static_file(RequestContext& context) {
  constexpr std::array types{std::pair{".css", "text/css; charset=utf-8"},
                             std::pair{".js", "text/javascript; charset=utf-8"}, std::pair{".svg", "image/svg+xml"}};
  const auto file = assets().find(context.capture(0));
  for (const auto& [ending, type] : types) {
    if (file != assets().end() && file->first.ends_with(ending)) {
      // Pages name these files with a digest of their content, so a browser may keep them.
      return {
          .content_type = type, .body = std::string(file->second), .headers = {{"Cache-Control", "max-age=604800"}}};
    }
  }
  throw Refusal(404, "There is no such file.");
}

}  // namespace regressbot::web
