#include "fetchers/formats/scan/xml_values.h"

#include <deque>

#include "fetchers/formats/scan/byte_stream.h"
#include "fetchers/formats/scan/xml.h"

namespace regressbot::formats {
namespace {

class ValueVisitor final : public XmlHandler {
 public:
  explicit ValueVisitor(const std::function<void(std::string_view, std::string_view)>& visit) : visit_(visit) {}

  TextSink open(const Element& element) override {
    path_.append("/").append(element.name);
    return {&texts_.emplace_back()};
  }

  void close(std::string_view name) override {
    visit_(std::string_view(path_).substr(1), texts_.back());
    texts_.pop_back();
    path_.resize(path_.size() - name.size() - 1);
  }

 private:
  const std::function<void(std::string_view, std::string_view)>& visit_;
  std::string path_;
  std::deque<std::string> texts_;
};

}  // namespace

void visit_xml_values(std::string_view bytes, const ReadOptions& options,
                      const std::function<void(std::string_view path, std::string_view text)>& visit) {
  TextStream text(stream_of(bytes));
  ValueVisitor visitor(visit);
  scan_xml(text, options, visitor);
}

}  // namespace regressbot::formats
