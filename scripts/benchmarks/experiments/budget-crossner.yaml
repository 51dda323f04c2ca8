# Only data, for a domain of CrossNER (Liu et al. 2021). Its dev file is not used. Run it from the domain's folder.
data: {train: train.txt, test: test.txt}
