test_programs += executable('plant-fault', 'plant_fault.c', dependencies : dep_airlift,
                            link_language : 'cpp', build_by_default : false)
