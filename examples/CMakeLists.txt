# The examples are projects of their own. Building them here too lets them be
# linted and tested.
add_subdirectory(compiler)
nnopt_precompile_headers(camera-run)
