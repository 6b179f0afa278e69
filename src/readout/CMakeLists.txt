spikemotion_add_component(USES linalg LIBRARIES spikemotion::svm)
