spikemotion_add_component(USES video events pose)
