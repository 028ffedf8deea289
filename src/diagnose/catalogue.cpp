#include "diagnose/pages.hpp"

namespace cudasmoke::diagnose {

const std::vector<Page>& catalogue() {
  static const auto all = [] {
    std::vector<Page> pages;
    for (const auto table : {library_pages(), driver_pages(), software_pages()}) {
      pages.insert(pages.end(), table.begin(), table.end());
    }
    return pages;
  }();
  return all;
}

const Page* page_for(std::string_view code) {
  return first_where(catalogue(), [&](const Page& page) { return page.code == code; });
}

}  // namespace cudasmoke::diagnose
