spikemotion_add_component(USES recording LIBRARIES spikemotion::utf8proc ${SPIKEMOTION_OPENCV})
