#pragma once

#include "history/fleet.hpp"
#include "publish/markup.hpp"

namespace cudasmoke::publish {

/// The JSON that fleet_data.js reads. It holds no "<", so it cannot end its script element.
Html page_data(const history::Fleet& fleet);

}  // namespace cudasmoke::publish
