stemcrown_test(simulation stemcrown::simulation)
