stemcrown_test(diagnostics stemcrown::mcmc)
