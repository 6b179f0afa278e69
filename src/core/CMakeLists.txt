spikemotion_add_component(LIBRARIES TBB::tbb spikemotion::csv spikemotion::utf8proc)
