spikemotion_add_component(USES video LIBRARIES ${SPIKEMOTION_OPENCV})
