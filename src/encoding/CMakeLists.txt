spikemotion_add_component(USES recording points snn LIBRARIES ${SPIKEMOTION_OPENCV})
