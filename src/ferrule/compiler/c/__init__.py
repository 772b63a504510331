"""`to_c`: a bundle as a C library. Importing this loads the back end."""
