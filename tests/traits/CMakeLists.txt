stemcrown_test(traits stemcrown::traits stemcrown::simulation)
stemcrown_look_inside(traits_test comparative)
