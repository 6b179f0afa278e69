#pragma once

#include <string>

#include "spikemotion/events/event_stream.h"

namespace spikemotion {

/// The contents of a .raw file in Prophesee's EVT 2.0, about 4 bytes an event. The header stores
/// the size and the interval. Timestamps become relative to `stream.origin`.
std::string encode_evt2(const EventStream& stream);

}  // namespace spikemotion
