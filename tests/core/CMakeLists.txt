stemcrown_test(core stemcrown::simulation)
