spikemotion_add_component(USES vision LIBRARIES ${SPIKEMOTION_OPENCV})
