stemcrown_test(traits stemcrown::traits stemcrown::simulation)
