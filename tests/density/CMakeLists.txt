stemcrown_test(density stemcrown::core)
