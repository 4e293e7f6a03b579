"""One module per artefact gives records their meaning. `registry` lists them."""
