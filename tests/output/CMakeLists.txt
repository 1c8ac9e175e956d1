stemcrown_test(output stemcrown::io)
