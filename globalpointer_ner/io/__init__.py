"""Files and named datasets in, `Document`s out."""
