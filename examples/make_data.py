"""Write the examples' data, from three small data sets that scikit-learn ships.

The digits are by Ethem Alpaydin and Cenk Kaynak, the wines by Michele Forina and others, and the
diabetes table by Bradley Efron, Trevor Hastie, Iain Johnstone and Robert Tibshirani.
"""

from pathlib import Path

import numpy as np
from sklearn import datasets

HERE = Path(__file__).parent

digits = datasets.load_digits()
np.savez(HERE / "digits.npz", x_train=digits.images, y_train=digits.target)

wines = datasets.load_wine(as_frame=True)
wines.data.assign(cultivar=wines.target_names[wines.target]).to_csv(HERE / "wines.csv", index=False)

# The same wines as a table might really come, and with six wrong labels.
cellar = wines.data.assign(cultivar=wines.target_names[wines.target])
cellar.insert(0, "bottle", cellar.index + 1001)
cellar.loc[::30, "cultivar"] = wines.target_names[(wines.target[::30] + 1) % 3]
cellar.loc[5::25, "ash"] = None
cellar["hue"] = np.where(cellar.hue > 1, "bright", "dull")
cellar.loc[::20, "remark"] = [f"tasted again on day {day}" for day in range(1, 10)]
cellar.to_csv(HERE / "cellar.csv", index=False, sep=";", decimal=",")

diabetes = datasets.load_diabetes(as_frame=True, scaled=False)
diabetes.data.assign(progression=diabetes.target).to_csv(HERE / "diabetes.csv", index=False)
