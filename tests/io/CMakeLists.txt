stemcrown_test(io stemcrown::io)
