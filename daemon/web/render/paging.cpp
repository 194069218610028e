#include "daemon/web/render/paging.h"

#include <algorithm>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"

namespace regressbot::web {

Paging::Paging(const Fields& query, size_t total, size_t per_page, std::string parameter)
    : query_(query),
      parameter_(std::move(parameter)),
      total_(total),
      per_page_(per_page),
      pages_(std::max<size_t>(1, (total + per_page - 1) / per_page)),
      page_(std::clamp<int64_t>(parse_integer(query.get(parameter_)).value_or(1), 1, static_cast<int64_t>(pages_))) {}

Json Paging::model() const {
  Json model;
  model["page"] = page_;
  model["pages"] = pages_;
  model["total"] = total_;
  model["first"] = std::min(begin() + 1, total_);
  model["last"] = end();
  model["previous"] = json_or_null(page_ > 1 ? link_to(page_ - 1) : "");
  model["next"] = json_or_null(page_ < pages_ ? link_to(page_ + 1) : "");
  return model;
}

std::string Paging::link_to(size_t page) const {
  std::string link = "?";
  for (const auto& [name, value] : query_.all()) {
    if (name != parameter_) {
      link += percent_encode(name) + "=" + percent_encode(value) + "&";
    }
  }
  return link + parameter_ + "=" + std::to_string(page);
}

}  // namespace regressbot::web
