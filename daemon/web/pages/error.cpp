#include "core/json.h"
#include "daemon/web/routes.h"

namespace regressbot::web {
namespace {

std::string_view heading_for(int status) {
  switch (status) {
    case 403:
      return "Not allowed";
    case 404:
      return "Not found";
    case 503:
      return "Try again in a moment";
    default:
      return status >= 500 ? "Something went wrong" : "That did not work";
  }
}

}  // namespace

Response error_page(const RequestContext& context, int status, const std::string& message) {
  if (context.wants_json()) {
    return json_response(dump_json({{"error", message}}), status);
  }
  return status == 401 ? ask_to_sign_in(context, message)
                       : context.show("error", {{"heading", heading_for(status)}, {"message", message}}, status);
}

}  // namespace regressbot::web
